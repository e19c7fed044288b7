apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - intentgate.yaml
  - valkey.yaml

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

  # Rules reload live. With a suffix, each edit would replace the pods and lose their stores.
  - name: intentgate-rules
    options:
      disableNameSuffixHash: true
    # A key can't hold a slash. List each one under `items` in intentgate.yaml too, with its path.
    files:
      - 10-site.rule=rules/10-site.rule
      - lists.handbook.txt=rules/lists/handbook.txt
      - examples.site.csv=rules/examples/site.csv
      - tests.site.csv=rules/tests/site.csv
