# Home Assistant installs probatio under this name, and is typed against it.
from probatio import *  # noqa: F403
