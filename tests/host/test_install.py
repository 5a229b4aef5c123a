"""`ziac install`, in a new home whose PATH has the pinned hosts and no ziac."""

import json
import shutil

import pytest

from harness import ZIAC, Account, tree
from hosts import CodexAccount, OpenCodeAccount
from scripted_model import ScriptedModel

OPENCODE = """\
// Mine.
{
  "theme": "dark", // at night
  /* Servers: */
  "mcp": {
    "notes": {"type": "local", "command": ["notes"], "enabled": false},
  },
  "skills": {
    "paths": [
      // none yet
    ],
  },
}
"""


@pytest.fixture
def home(tmp_path):
    with ScriptedModel() as model:
        yield tmp_path / "it's a home", model
        model.shutdown()


def install(account, host, *flags, program=ZIAC, status=0):
    done = account.run(program, "install", host, *flags, "--format", "json", status=status)
    return json.loads(done.stdout)


def install_twice_and_remove(account, host, settings):
    """Gives the settings as they were while Zia was installed."""
    folder = account.home / ".local/share/ziac/_hosts" / host
    assert install(account, host) == {"status": "installed", "host": host, "folder": str(folder)}
    installed = settings.read_text(), tree(folder)
    install(account, host)
    assert (settings.read_text(), tree(folder)) == installed
    assert install(account, host, "--remove")["status"] == "removed"
    assert install(account, host, "--remove")["status"] == "absent"
    assert "zia" not in settings.read_text() and not folder.exists()
    return installed[0]


def test_claude_code_keeps_its_other_settings(home):
    account, own = Account(*home), {"permissions": {"deny": ["WebFetch"]}, "env": {"TEAM": "desk"}}
    settings = account.home / ".claude/settings.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps(own))
    during = json.loads(install_twice_and_remove(account, "claude-code", settings))
    assert during.pop("enabledPlugins") == {"zia@ziac-zia-claude-code": True}
    assert during.pop("extraKnownMarketplaces") and during == own
    assert {key: it for key, it in json.loads(settings.read_text()).items() if it} == own


def test_codex_keeps_its_other_settings_and_comments(home):
    account = CodexAccount(*home)
    own = f"# Mine.\n{account.settings.read_text()}".replace("apps = false", "apps = false # never")
    account.settings.write_text(own)
    during = install_twice_and_remove(account, "codex", account.settings)
    assert during.startswith(own) and "approv" not in during
    assert account.settings.read_text() == own


@pytest.mark.parametrize("own", [OPENCODE, OPENCODE.replace("\n", "\r\n")], ids=["lf", "crlf"])
def test_opencode_keeps_its_other_settings_and_comments(home, own):
    account = OpenCodeAccount(*home)
    other, settings = account.settings.read_text(), account.settings.with_suffix(".jsonc")
    settings.write_bytes(own.encode())
    during = install_twice_and_remove(account, "opencode", settings)
    assert all(line.strip() in during for line in own.splitlines()) and '"zia"' in during
    assert (settings.read_bytes().decode(), account.settings.read_text()) == (own, other)


def test_settings_that_cannot_take_zia_are_left_alone(home):
    account = OpenCodeAccount(*home)
    for own in ['{"mcp": ', "[]", '{"plugin": "mine"}', '{"mcp": {"zia": {"command": ["mine"]}}}']:
        account.settings.write_text(own)
        assert "opencode.json" in install(account, "opencode", status=1)["error"]["message"]
        assert account.settings.read_text() == own
    assert "on PATH" in install(account, "codex", status=1)["error"]["action"]
    assert not (account.home / ".local").exists()


def test_installing_again_follows_a_moved_ziac_and_spares_an_edit(home):
    account = CodexAccount(*home)
    install(account, "codex")
    moved = shutil.copy(ZIAC, account.home / "ziac")
    folder = install(account, "codex", program=moved)["folder"]
    [server] = json.loads(account.run("codex", "mcp", "list", "--json").stdout)
    assert server["transport"]["command"] == str(moved)

    page = account.home / folder / "plugins/zia/skills/spec/SKILL.md"
    page.write_text("Mine.")
    assert "edited by hand" in install(account, "codex", status=1)["error"]["message"]
    assert page.read_text() == "Mine."
