- id: kubeplace-lint
  name: kubeplace lint
  description: Check Kubernetes manifests for what the API server refuses, and for placement rules that do nothing.
  entry: kubeplace lint --ignore not-an-object
  language: python
  types: [yaml]
  exclude: (^|/)templates/
  # Some rules compare one file with another.
  require_serial: true
