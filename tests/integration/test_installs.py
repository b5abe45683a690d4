"""Other Pythons, older clients and libraries, and the package as users install it."""

import shutil
import subprocess
import sys

import pytest

from support import tools

TEST_TOOLS = ("pytest", "responses", "hypothesis")
PROVIDER_TESTS = ("vectors", "providers", "cache", "concurrency", "sandbox", "connections", "airflow_plugin", "send")
OLDEST_LIBRARIES = (
    *("requests==2.31.0", "pyjwt==2.8.0", "cryptography==41.0.0", "fasteners==0.18"),
    "tqdm==4.64.0",
)


def environment(name, python, *requirements):
    interpreter = tools.conda(f"python-{python}", f"python={python}") / "python"
    return tools.venv(name, "-e", tools.ROOT, *TEST_TOOLS, *requirements, python=str(interpreter))


def assert_tests_pass(programs, *arguments):
    command = [programs / "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    done = subprocess.run(command, cwd=tools.ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:]


@pytest.mark.parametrize("python", ["3.10", "3.15"])
def test_the_newest_client(python):
    assert_tests_pass(environment(f"newest-{python}", python), "tests/unit")


def test_the_oldest_client_and_libraries():
    # This client imports pkg_resources without declaring it.
    programs = environment("oldest", "3.10", "openlineage-python==1.4.1", "setuptools<81", *OLDEST_LIBRARIES)
    files = [f"tests/unit/test_{name}.py" for name in PROVIDER_TESTS]
    assert_tests_pass(programs, *files)

    with open("openlineage.yml", "w") as file:
        file.write("transport: {type: lineage_auth.HttpTransport, url: 'http://127.0.0.1:1'}")
    code = "from openlineage.client import *; client = OpenLineageClient(); print('built'); client.transport.emit({})"
    done = subprocess.run([programs / "python", "-c", code], capture_output=True, text=True)
    assert done.stdout == "built\n"
    assert "needs openlineage-python 1.38 or later" in done.stderr

    with open("openlineage.yml", "w") as file:  # this client would silently send no credential
        file.write("transport: {type: http, url: 'http://127.0.0.1:1', auth: {type: lineage_auth.Typo}}")
    assert (
        "does not load" in subprocess.run([programs / "lineage-auth", "check"], capture_output=True, text=True).stdout
    )


def test_the_oldest_client_for_the_transport():
    programs = environment("oldest-transport", "3.10", "openlineage-python==1.38.0")
    files = [f"tests/unit/test_{name}.py" for name in ("transport", "backends")]
    assert_tests_pass(programs, *files, "-k", "not oauth2")  # a provider that came later


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_outside_the_checkout(source, tmp_path):
    copy = tmp_path / "copy"
    shutil.copytree(tools.ROOT / "clients/python", copy / "clients/python")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(tools.ROOT / name, copy)
    if source == "wheel":
        tools.install(tools.UV, "build", "--wheel", cwd=copy)
        [requirement] = copy.glob("dist/*.whl")
    else:
        script = "git init && git add . && git -c user.name=ci -c user.email=ci@example.com commit -m copy"
        tools.install("sh", "-c", script, cwd=copy)
        requirement = f"git+file://{copy}"
    tools.install(tools.UV, "venv", "--python", sys.executable, tmp_path / "venv")
    tools.install(tools.UV, "pip", "install", "--python", tmp_path / "venv", requirement)
    shutil.rmtree(copy)
    assert "sandbox-client from" in subprocess.check_output([tmp_path / "venv/bin/lineage-auth", "demo"], text=True)
    assert list(tmp_path.glob("venv/**/lineage_auth/py.typed"))
