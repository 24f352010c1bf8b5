# The scheduler. Add `enforcer` to the resources to run that too.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - scheduler
images:
  - name: kubeplace
    newName: kubeplace # where you pushed the image
    newTag: 0.1.0
