"""The one call that an agent makes when it starts or has lost its context. It changes nothing."""
