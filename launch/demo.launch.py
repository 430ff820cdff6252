"""The arena, the simulated robot and RViz. It takes navigation.launch.py's arguments too."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.conditions import UnlessCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration

from launch import LaunchDescription

ARGUMENTS = {
    "slam": ("false", "Start with no map, and build one."),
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
            DeclareLaunchArgument(
                "map",
                default_value="arena",
                description="A map file.",
                condition=UnlessCondition(LaunchConfiguration("slam")),
            ),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(navigation)),
                launch_arguments=[("robot", "simulated")],
            ),
        ]
    )
