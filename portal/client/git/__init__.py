"""All that the portal does to a repository. The server never touches one."""
