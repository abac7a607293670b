"""Writing a first target and scenario by watching a tool.

script -> recording -> survey -> inference -> trial. Each stage reads only the ones before it.
"""
