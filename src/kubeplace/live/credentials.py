"""From a kubeconfig or a pod's service account to the official client's Configuration."""

import logging
import os
from logging.handlers import BufferingHandler
from typing import Any, NamedTuple

from kubeplace.live.extras import require
from kubeplace.model.findings import InputError

_ACCOUNT_NAMESPACE = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"


class Credentials(NamedTuple):
    configuration: Any
    context: str
    namespace: str


def load_credentials(kubeconfig: str | None, context: str | None, in_cluster: bool) -> Credentials:
    if in_cluster and (kubeconfig or context):
        raise InputError("--in-cluster cannot be combined with --kubeconfig or --context")
    files = [] if in_cluster else _kubeconfig_files(kubeconfig)
    require("kubernetes", "live", "talking to a cluster")
    return _from_service_account() if in_cluster else _from_kubeconfig(files, context)


def _kubeconfig_files(kubeconfig: str | None) -> list[str]:
    named = [kubeconfig] if kubeconfig else (os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
    files = [path for path in map(os.path.expanduser, named) if os.path.isfile(path)]
    if kubeconfig and not files:
        raise InputError(f"the kubeconfig {kubeconfig} does not exist")
    if not files:
        raise InputError(
            f"no cluster: there is no kubeconfig at {' or '.join(named)}. Name one with --kubeconfig, or give a "
            "snapshot with -s where the command takes one (`kubeplace sketch` makes one up)"
        )
    return files


def _from_service_account() -> Credentials:
    from kubernetes import client, config

    configuration = client.Configuration()
    try:
        config.load_incluster_config(configuration)
        with open(_ACCOUNT_NAMESPACE) as file:
            return Credentials(configuration, "in-cluster", file.read().strip())
    except (config.ConfigException, OSError) as error:
        raise InputError(f"--in-cluster works only inside a pod with a service account: {error}") from error


def _from_kubeconfig(files: list[str], context: str | None) -> Credentials:
    from kubernetes import client
    from kubernetes.config import ConfigException, kube_config

    where = " or ".join(files)
    configuration = client.Configuration()
    configuration.host = ""  # or a cluster without a server would mean localhost
    # The library only logs a credential plugin's failure, and goes on without credentials.
    logged = BufferingHandler(100)
    logged.setLevel(logging.ERROR)
    logging.getLogger().addHandler(logged)
    try:
        merged = kube_config.KubeConfigMerger(os.pathsep.join(files))
        # kubectl takes the first file's current context; the library would take the last one's.
        current = (content.get("current-context") for content in merged.config_files.values())
        context = context or next(filter(None, current), None)
        known = [entry["name"] for entry in merged.config.value["contexts"]]
        if context not in known:
            problem = f"has no context {context!r}" if context else "has no current context"
            raise InputError(f"{where} {problem}" + (f": give --context one of {', '.join(known)}" if known else ""))
        loader = kube_config.KubeConfigLoader(merged.config, context, config_base_path=None)
        loader.load_and_set(configuration)
    except InputError:
        raise
    except Exception as error:
        # The library checks no shapes, and its messages may quote the file, tokens included.
        detail = str(error) if isinstance(error, ConfigException) and "{" not in str(error) else "it is malformed"
        raise InputError(f"cannot use the kubeconfig {where}: {detail}") from None
    finally:
        logging.getLogger().removeHandler(logged)
    if logged.buffer:
        reason = " ".join(logged.buffer[0].getMessage().split())
        raise InputError(f"the credential plugin of context {context} failed: {reason}")
    if not configuration.host:
        raise InputError(f"context {context} in {where} names no server")
    return Credentials(configuration, str(context), loader.current_context["context"].get("namespace") or "default")
