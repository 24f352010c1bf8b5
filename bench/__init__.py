"""kubeplace's benchmark. It needs Linux. `make bench ARGS=--help` lists its parts."""
