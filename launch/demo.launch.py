"""The arena, the simulated robot and RViz. It takes navigation.launch.py's arguments too."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

from launch import LaunchDescription

ARGUMENTS = {
    "map": ("arena", "A map file."),
    "params_file": ("demo.yaml", "The demo's own chooses a search that can be read cell by cell."),
    "people": ("", "How many people walk about."),
    "rviz": ("true", "Start RViz."),
}


def generate_launch_description() -> LaunchDescription:
    navigation = Path(__file__).with_name("navigation.launch.py")
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in ARGUMENTS.items()
            ),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(navigation)),
                launch_arguments=[("robot", "simulated")],
            ),
        ]
    )
