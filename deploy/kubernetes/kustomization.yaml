apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - secret.yaml
# Its name holds a hash, so a change of settings rolls the pods.
configMapGenerator:
  - name: graphsink
    files:
      - graphsink.toml
images:
  # Add newName, for the registry that you push to.
  - name: graphsink
    newTag: 0.1.0
