# toolhook on a Redis that you run. docs/deployment.md shows how to build the image and make the Secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: toolhook
spec:
  replicas: 3
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: toolhook
  template:
    metadata:
      labels:
        app.kubernetes.io/name: toolhook
    spec:
      # Outlasts SHUTDOWN_DELAY (5s), TOOL_TIMEOUT (60s) and UPSTREAM_TIMEOUT (10s) together.
      terminationGracePeriodSeconds: 90
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: toolhook
          image: registry.example/toolhook:0.2.0
          envFrom:
            - secretRef:
                name: toolhook
          ports:
            - name: http
              containerPort: 8080
          # /healthz stays 200 while Redis is down, so an outage restarts nothing.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
---
apiVersion: v1
kind: Service
metadata:
  name: toolhook
spec:
  selector:
    app.kubernetes.io/name: toolhook
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: toolhook
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: toolhook
