apiVersion: v1
kind: Secret
metadata:
  name: bot
stringData:
  chat_id: ${chat_id} # Flux makes a number of this, and the API server refuses it.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bot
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
          envFrom:
            - secretRef: {name: bot}
