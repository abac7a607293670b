"""Writing a first target and scenario by watching a tool.

script -> recording -> observations -> inference -> trial. Each stage reads only the ones before it.
"""
