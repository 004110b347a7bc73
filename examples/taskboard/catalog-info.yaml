apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: taskboard
  title: Task board
  description: What the team has to do, is doing and has done.
  tags: [python, fastapi]
spec:
  type: service
  lifecycle: experimental
  owner: platform
  providesApis: [taskboard-api]
---
apiVersion: backstage.io/v1alpha1
kind: API
metadata:
  name: taskboard-api
spec:
  type: openapi
  lifecycle: experimental
  owner: platform
  definition:
    $text: ./openapi.yaml
