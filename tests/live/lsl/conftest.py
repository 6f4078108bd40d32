import uuid

import pytest


@pytest.fixture(scope="session", autouse=True)
def _lsl_on_loopback(tmp_path_factory):
    """Keeps LSL on 127.0.0.1, and apart from any other session there, in this process and those that it starts."""
    here = "{127.0.0.1}"
    multicast = dict.fromkeys(["MachineAddresses", "AddressesOverride", "Interfaces"], here)
    multicast |= {f"{scope}Addresses": "{}" for scope in ("Link", "Site", "Organization", "Global")}
    sections = {
        "lab": {"SessionID": uuid.uuid4().hex, "KnownPeers": here},
        "multicast": multicast | {"ResolveScope": "machine", "ListenAddress": "127.0.0.1", "TTLOverride": 0},
        "ports": {"IPv6": "disable"},
    }
    lines = [line for name, own in sections.items() for line in (f"[{name}]", *(f"{k} = {v}" for k, v in own.items()))]
    (path := tmp_path_factory.mktemp("lsl") / "lsl_api.cfg").write_text("\n".join(lines) + "\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LSLAPICFG", str(path))
        yield
