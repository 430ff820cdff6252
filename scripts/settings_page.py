"""Print docs/settings.md, from the settings' own declarations."""

from bugbot_astar.ros.settings import NODE_SETTINGS
from bugbot_astar.settings import Setting

INTRODUCTION = """\
# Settings

<!-- Written by: python scripts/settings_page.py > docs/settings.md -->

Each setting is a ROS parameter and a launch argument. Those that make sense without ROS are also
[flags](cli.md), such as `--robot-radius`, and keywords of their Python class.

r is `robot_radius` + `footprint_padding`. A default in italics follows from other settings, so it
scales to any robot; to ask for it, give `None` in Python, or -1 or `auto` under ROS."""


def row(setting: Setting) -> str:
    if setting.default is None:
        default = f"*{setting.derived}*"
    else:
        default = f"`{str(setting.default).lower()}`" if setting.default != "" else ""
        default += f" {setting.unit}" if setting.unit else ""
    return f"| `{setting.name}` | {default} | {setting.valid_values} | {setting.help} |"


def page() -> str:
    lines, listed = [INTRODUCTION], set()
    groups = dict.fromkeys(group for groups in NODE_SETTINGS.values() for group in groups)
    for group in groups:
        nodes = [f"`{node}`" for node, taken in NODE_SETTINGS.items() if group in taken]
        lines += ["", f"## {group.__name__}", ""]
        lines += [f"In `{group.__module__}`; for {' and '.join(nodes)}.", ""]
        lines += ["| Name | Default | Takes | Meaning |", "|---|---|---|---|"]
        lines += (row(each) for each in group.describe() if each.name not in listed)
        listed |= {each.name for each in group.describe()}
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
