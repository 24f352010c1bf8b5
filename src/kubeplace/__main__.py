from kubeplace.cli.main import main

main(prog_name="kubeplace")
