"""A user's git repository."""

import os
import subprocess


class Checkout:
    """The user's repository, on `main`, with a home of its own in which git knows nobody."""

    def __init__(self, parent):
        self.root = parent.resolve() / "my shop"
        self.root.mkdir()
        home = parent.resolve() / "home"
        self.variables = {"HOME": str(home), "XDG_CONFIG_HOME": str(home), "XDG_DATA_HOME": str(home)}
        self.variables["GIT_CONFIG_NOSYSTEM"] = "1"
        self.git("init", "--initial-branch=main")
        self.commit({"shop.txt": "one\n", "notes.txt": "notes\n", "list.txt": "list\n", ".gitignore": "*.env\n*.log\n"})

    def git(self, *arguments, cwd=None, check=True):
        command = ["git", "-c", "user.name=User", "-c", "user.email=user@example.com", *map(str, arguments)]
        environment = os.environ | self.variables | {"GIT_OPTIONAL_LOCKS": "0", "GIT_EDITOR": "true"}
        done = subprocess.run(command, cwd=cwd or self.root, env=environment, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.removesuffix("\n")

    def write(self, files, cwd=None):
        """None deletes a file."""
        for name, content in files.items():
            if content is None:
                self.git("rm", "--", name, cwd=cwd)
            else:
                path = (cwd or self.root) / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, cwd=None):
        self.write(files, cwd)
        self.git("add", "--force", "--", *(name for name, content in files.items() if content is not None), cwd=cwd)
        self.git("commit", "--message", "Work", cwd=cwd)
        return self.git("rev-parse", "HEAD", cwd=cwd)

    def commit_on(self, branch, files):
        self.git("switch", *([] if self.git("branch", "--list", branch) else ["--create"]), branch)
        commit = self.commit(files)
        self.git("switch", "main")
        return commit

    def tip(self, name="main"):
        """Empty if there is no such branch."""
        return self.git("rev-parse", "--quiet", "--verify", name, check=False)

    def own_work(self):
        """All that is not committed, and where HEAD points."""
        status = self.git("status", "--porcelain", "--branch", "--ignored")
        loose = self.git("ls-files", "--others", "-z").split("\0")[:-1]
        contents = {name: (self.root / name).read_text() for name in loose}
        return status, self.git("diff"), self.git("diff", "--cached"), self.git("stash", "list"), contents

    def leave_own_work(self):
        self.write({"notes.txt": "staged\n"})
        self.git("add", "notes.txt")
        self.write({"notes.txt": "edited\n", "draft.txt": "untracked\n", "my.env": "ignored\n"})
        return self.own_work()
