apiVersion: v1
kind: ConfigMap
metadata:
  name: bot
data:
  chat_id: "${chat_id}"
