apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - intentgate.yaml
  # For trying it. With a database of your own, remove this.
  - postgres.yaml

# Name the image that you built from deploy/Dockerfile and pushed.
images:
  - name: intentgate
    newName: registry.example.com/intentgate
    newTag: 0.1.0

configMapGenerator:
  # Settings are read at start. This name gets a hash as a suffix, so a change replaces the pods.
  - name: intentgate-settings
    envs:
      - settings.env

  # Rules reload live. With a suffix, each edit would replace the pods.
  - name: intentgate-rules
    options:
      disableNameSuffixHash: true
    # A key can't hold a slash, so lists__handbook.txt stands for lists/handbook.txt.
    files:
      - rules/10-site.rule
      - rules/examples__site.csv
      - rules/lists__handbook.txt
      - rules/tests__site.csv
