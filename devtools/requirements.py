"""Prints what the installed Home Assistant needs to boot with its frontend and MQTT.

The versions come from its own manifests, so this serves every release.
"""

import json
from importlib.resources import files

COMPONENTS = (
    "camera",
    "conversation",
    "ffmpeg",
    "frontend",
    "hassio",
    "infrared",
    "mqtt",
    "radio_frequency",
    "recorder",
    "tts",
)

if __name__ == "__main__":
    for component in COMPONENTS:
        manifest = files("homeassistant") / "components" / component / "manifest.json"
        for requirement in json.loads(manifest.read_text()).get("requirements", ()):
            # A package mirror may lag behind the frontend's frequent patch releases.
            print(requirement.replace("-frontend==", "-frontend<="))
