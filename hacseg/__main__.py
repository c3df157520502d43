from hacseg.cli import launch

launch()
