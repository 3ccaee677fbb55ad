apiVersion: apps/v1
kind: Deployment
metadata:
  name: bot
  namespace: bot-${environment}
spec:
  replicas: ${replicas}
  selector:
    matchLabels: {app: bot}
  template:
    metadata:
      labels: {app: bot, version: "${version}"}
    spec:
      containers:
        - name: bot
          image: ghcr.io/example/bot:${version}
          env:
            - name: CHAT_ID
              value: ${chat_id}
