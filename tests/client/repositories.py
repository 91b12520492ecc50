"""A user's git repository, with a home of its own."""

import os
import subprocess


class Shop:
    def __init__(self, folder):
        self.root, home = folder / "my shop", folder / "home"
        self.variables = {"HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}
        self.variables |= {f"XDG_{kind}_HOME": str(home / kind) for kind in ("CONFIG", "DATA", "CACHE")}
        home.mkdir()
        self.write({"shop.txt": "one\n", "list.txt": "milk\n", "web/page.txt": "page\n", ".gitignore": "*.log\n"})
        self.git("init", "--initial-branch", "main")
        self.git("config", "user.name", "Tests")
        self.git("config", "user.email", "tests@example.com")
        self.commit({})

    def git(self, *arguments, cwd=None, check=True):
        done = subprocess.run(
            ["git", *arguments], cwd=cwd or self.root, env=os.environ | self.variables, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stderr
        return done.stdout.removesuffix("\n")

    def write(self, files, cwd=None):
        for name, content in files.items():
            path = (cwd or self.root) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, cwd=None):
        self.write(files, cwd)
        self.git("add", "--all", cwd=cwd)
        self.git("commit", "--message", "Work", cwd=cwd)

    def tip(self, branch):
        return self.git("rev-parse", "--quiet", "--verify", f"refs/heads/{branch}", check=False)

    def leave_own_work(self):
        self.write({"list.txt": "staged\n"})
        self.git("add", "list.txt")
        self.write({"list.txt": "edited\n", "untracked.txt": "mine\n", "mine.log": "ignored\n"})
        return self.state()

    def state(self):
        files = [path for path in self.root.rglob("*") if ".git" not in path.parts and path.is_file()]
        status = self.git("status", "--porcelain=v2", "--branch")
        return status, {path: path.read_bytes() for path in files}
