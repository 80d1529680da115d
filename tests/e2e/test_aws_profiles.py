"""Where the keys for S3 come from, against a mock that checks signatures."""

import itertools
import json
import time
from datetime import UTC, datetime
from pathlib import Path

import botocore.session
import pytest
from mock_server import MockServer, isolate

SECRETS = {name: f"secret/{name}+" for name in ("DEFAULT", "WORK", "ENVIRONMENT", "FIRST", "SECOND")}
CREDENTIALS = f"""# a comment = no setting
[default]
aws_access_key_id=DEFAULT
aws_secret_access_key = {SECRETS["DEFAULT"]}

[work]
  AWS_ACCESS_KEY_ID = WORK
  aws_secret_access_key = {SECRETS["WORK"]}
  aws_session_token = {"t" * 1500}==
"""


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with MockServer() as mock:
        isolate(monkeypatch, mock.url)
        monkeypatch.delenv("AWS_CONFIG_FILE")
        monkeypatch.delenv("AWS_SHARED_CREDENTIALS_FILE")
        monkeypatch.setenv("HOME", str(tmp_path))
        (tmp_path / ".aws").mkdir()
        mock.add("/bucket/a+b c/d=1/~é.csv", b"id\n1\n")
        mock.intercept = lambda request: not request.signer(SECRETS) and request.answer(403)
        yield mock


def signers(headcount, server):
    server.requests.clear()
    assert headcount.count("s3://bucket/a+b c/", "-c", "id")["estimate"] == 1
    return [request.signer(SECRETS) for request in server.requests]


def use_process(*outputs):
    """It prints the next output at each run."""
    Path("outputs").write_text("".join(json.dumps(output) + "\n" for output in outputs))
    Path(".aws/config").write_text("[default]\ncredential_process = sed -i -e '1w /dev/stdout' -e 1d outputs\n")


def output(key_id, seconds=3600):
    end = datetime.fromtimestamp(time.time() + seconds, UTC).isoformat()
    return {"Version": 1, "AccessKeyId": key_id, "SecretAccessKey": SECRETS[key_id], "Expiration": end}


@pytest.mark.parametrize("saved", [CREDENTIALS, "\ufeff" + CREDENTIALS.replace("\n", "\r\n")], ids=["plain", "Windows"])
def test_variables_win_over_the_named_profile_and_that_over_the_default(headcount, server, monkeypatch, saved):
    Path(".aws/credentials").write_bytes(saved.encode())
    assert set(signers(headcount, server)) == {"DEFAULT"}
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert set(signers(headcount, server)) == {"WORK"}
    assert server.requests[0].headers["x-amz-security-token"] == "t" * 1500 + "=="
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "ENVIRONMENT")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRETS["ENVIRONMENT"])
    assert set(signers(headcount, server)) == {"ENVIRONMENT"}


def stored(key_id, *tokens):
    lines = [f"aws_access_key_id = {key_id}", f"aws_secret_access_key = {SECRETS[key_id]}"]
    return "".join(f"{line}\n" for line in [*lines, *(f"aws_{kind}_token = {key_id}-{kind}" for kind in tokens)])


def test_keys_token_and_process_are_chosen_as_botocore_does(headcount, server):
    Path("keys.json").write_text(json.dumps(output("FIRST") | {"SessionToken": "of-the-process"}))
    process = "credential_process = cat keys.json\n"
    in_credentials = [
        "",
        stored("DEFAULT"),
        stored("DEFAULT", "session", "security"),
        process,
        "aws_session_token = t\n",
    ]
    in_config = [stored("WORK"), stored("WORK", "session"), process, stored("WORK", "security") + process]
    for credentials, config in itertools.product(in_credentials, in_config):
        Path(".aws/credentials").write_text("[default]\n" + credentials)
        Path(".aws/config").write_text("[default]\n" + config)
        theirs = botocore.session.Session().get_credentials()
        assert set(signers(headcount, server)) == {theirs.access_key}, (credentials, config)
        assert server.requests[0].headers["x-amz-security-token"] == theirs.token, (credentials, config)


def test_keys_do_not_stand_in_for_single_sign_on(headcount):
    Path(".aws/credentials").write_text(CREDENTIALS)
    Path(".aws/config").write_text("[default]\nsso_account_id = 1\nsso_role_name = reader\n")
    assert "sso_account_id" in headcount.refusal("count", "s3://bucket/")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("use_fips_endpoint = true", "use_fips_endpoint"),
        ("s3 =\n  addressing_style = host", "addressing_style"),
        ("use_dualstack_endpoint = maybe", "AWS_USE_DUALSTACK_ENDPOINT"),
    ],
)
def test_a_setting_that_cannot_be_obeyed_is_named(headcount, server, setting, cause):
    Path(".aws/config").write_text(f"[default]\n{setting}\n")
    assert cause in headcount.refusal("count", "s3://bucket/", status=2)
    assert not server.requests


def test_the_config_file_gives_the_region(headcount, server, monkeypatch):
    Path(".aws/credentials").write_text(CREDENTIALS)
    Path(".aws/config").write_text(
        "[work]\nregion = wrong\n[profile work]\nsts =\n  region = wrong\nregion = eu-west-3\n"
        "[default]\nregion = wrong\n"
    )
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert set(signers(headcount, server)) == {"WORK"}
    assert "/eu-west-3/s3/" in server.requests[0].headers["Authorization"]


def test_a_missing_profile_and_one_that_needs_a_service_are_named(headcount, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert "AWS_PROFILE is 'work'" in headcount.refusal("count", "s3://bucket/", status=2)
    Path(".aws/credentials").write_text(CREDENTIALS)
    Path(".aws/config").write_text("[profile work]\nrole_arn = arn:aws:iam::1:role/reader\n")
    message = headcount.refusal("count", "s3://bucket/")
    assert "role_arn" in message and "credential_process" in message


def test_a_process_runs_once_while_its_keys_last(headcount, server):
    use_process(output("FIRST"), output("SECOND"))
    assert set(signers(headcount, server)) == {"FIRST"}


def test_a_process_runs_again_when_its_keys_are_about_to_expire(headcount, server):
    first = output("FIRST", seconds=4)
    use_process(first, output("SECOND"))
    end = datetime.fromisoformat(first["Expiration"]).timestamp()
    server.intercept = lambda request: time.sleep(max(end - time.time(), 0))
    assert signers(headcount, server)[-1] == "SECOND"


def test_a_process_runs_again_when_the_server_calls_its_keys_expired(headcount, server):
    use_process(output("FIRST"), output("SECOND"))
    server.intercept = lambda request: (
        request.signer(SECRETS) == "FIRST" and request.answer(400, b"<Code>ExpiredToken</Code>")
    )
    assert signers(headcount, server) == ["FIRST", "SECOND", "SECOND"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"Version": 2}, "Version"),
        ({"AccessKeyId": None}, "lacks AccessKeyId"),
        ({"Expiration": "soon"}, "Expiration"),
        ({"Expiration": "2020-01-01T00:00:00Z"}, "expired"),
    ],
)
def test_a_wrong_output_of_a_process_is_named_and_not_shown(headcount, server, change, cause):
    use_process(output("FIRST") | change)
    message = headcount.refusal("count", "s3://bucket/")
    assert cause in message and "credential_process" in message and SECRETS["FIRST"] not in message
    assert not server.requests
