"""The pinned agent programs, each with a home of its own, a bare environment and the scripted model."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import tomlkit

from devtools.servers.portal import PATIENCE_SECONDS

INSTALLED = Path(os.environ.get("TEST_AGENTS_BIN") or Path(__file__).parents[2] / ".agent-programs/node_modules/.bin")
DUMMY_KEY = "dummy-key"


class Program:
    """`name` is what `portal connect` calls it. Several runs may share one, as they share a user's home."""

    name: str
    command: str
    # What `portal run` starts in its place, if anything.
    adapter: str | None = None

    def __init__(self, model, home):
        self.model, self.home = model, Path(home)
        # Never one from the PATH: that would be the user's own, at any version.
        self.path = INSTALLED / self.command
        if not self.path.exists():
            raise FileNotFoundError(f"{self.path} is not installed. Run `make test-agents`.")
        tools = self.home / "bin"
        tools.mkdir(parents=True)
        (tools / "node").symlink_to(shutil.which("node"))
        (tools / "portal").symlink_to(Path(sys.executable).with_name("portal"))
        for name in filter(None, (self.command, self.adapter)):
            (tools / name).symlink_to(INSTALLED / name)
        self.environment = {"HOME": str(self.home), "PATH": f"{tools}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.environment |= self.set_up()

    def set_up(self):
        """Write the user's settings, and return the variables that point the program at the model."""
        raise NotImplementedError

    def headless(self, prompt, shell):
        """The arguments for one run without a person. `shell` allows shell commands, and nothing more."""
        raise NotImplementedError

    def trust(self, folder):
        """Say yes when the program asks about this folder."""
        raise NotImplementedError

    def trust_hooks(self, folder):
        """Review and accept the folder's hooks, in a program that asks about them separately."""

    def type(self, line, folder, **variables):
        """Run a line in the user's shell."""
        return subprocess.run(
            ["sh", "-c", line],
            cwd=folder,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    def start(self, folder, script, *, shell=False, arguments=(), **variables):
        conversation = self.model.play(script)
        command = [self.path, *self.headless(conversation.prompt, shell), *arguments]
        return Run(command, folder, self.environment | variables, conversation)

    def run(self, folder, script, **options):
        return self.start(folder, script, **options).finish()

    def _write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def _read(self, name):
        return json.loads((self.home / name).read_text()) if (self.home / name).exists() else {}


class Run:
    def __init__(self, command, folder, environment, conversation):
        self.conversation = conversation
        self._output = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
        )

    def finish(self):
        """Wait for the program to end, and raise whatever the script raised."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE_SECONDS)
        self.status = self.process.returncode
        if self.status is None:
            hung = psutil.Process(self.process.pid)
            for process in [*hung.children(recursive=True), hung]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()
        with self._output:
            self._output.seek(0)
            self.output = self._output.read()
        if error := self.conversation.error:
            error.add_note(f"The program printed:\n{self.output}")
            raise error
        if self.status != 0 or not self.conversation.requests:
            raise RuntimeError(f"The program ended with {self.status}, at {self.conversation.step}:\n{self.output}")
        return self


class ClaudeCode(Program):
    name, command, adapter = "claude-code", "claude", "claude-agent-acp"

    def set_up(self):
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def headless(self, prompt, shell):
        return ["-p", prompt, *(["--allowedTools", "Bash"] if shell else [])]

    def trust(self, folder):
        state = self._read(".claude.json")
        state.setdefault("projects", {}).setdefault(str(folder), {})["hasTrustDialogAccepted"] = True
        self._write(".claude.json", json.dumps(state))


class Codex(Program):
    name, command, adapter = "codex", "codex", "codex-acp"

    def set_up(self):
        self._write(
            ".codex/config.toml",
            f"""\
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false  # It would fetch their catalogue.

[model_providers.scripted]
name = "Scripted"
base_url = "{self.model.url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
""",
        )
        return {"SCRIPTED_KEY": DUMMY_KEY}

    def headless(self, prompt, shell):
        return ["exec", *(["--sandbox", "workspace-write"] if shell else []), prompt]

    def trust(self, folder):
        settings = tomlkit.parse((self.home / ".codex/config.toml").read_text())
        settings.setdefault("projects", {})[str(folder)] = {"trust_level": "trusted"}
        self._write(".codex/config.toml", tomlkit.dumps(settings))

    def trust_hooks(self, folder):
        """By the same requests to Codex's own server as its `/hooks` screen makes."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen([self.path, "app-server"], cwd=folder, env=self.environment, **pipes) as server:

            def ask(method, **params):
                print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
                answer = next(line for line in map(json.loads, server.stdout) if line.get("id") == method)
                assert "result" in answer, answer
                return answer["result"]

            ask("initialize", clientInfo={"name": "tests", "version": "1"})
            [listed] = ask("hooks/list", cwds=[str(folder)])["data"]
            state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
            ask("config/batchWrite", edits=[{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}])


class CodexOnAnotherModel(Codex):
    """For a model that it does not know, Codex offers each tool by itself and cuts results shorter."""

    def headless(self, prompt, shell):
        return [*super().headless(prompt, shell), "--model", "another"]


class Gemini(Program):
    name, command = "gemini", "gemini"

    def set_up(self):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "model": {"name": "gemini-2.5-flash"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        self._write(".gemini/settings.json", json.dumps(settings))
        return {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": DUMMY_KEY}

    def headless(self, prompt, shell):
        return ["-m", "gemini-2.5-flash", "-p", prompt, *(["--allowed-tools", "run_shell_command"] if shell else [])]

    def trust(self, folder):
        trusted = self._read(".gemini/trustedFolders.json") | {str(folder): "TRUST_FOLDER"}
        self._write(".gemini/trustedFolders.json", json.dumps(trusted))


PROGRAMS = [ClaudeCode, Codex, Gemini]
