"""Running the checks that a change needs, and certifying the contents that passed.

The guard's hooks import `repo`, `stored`, `scope`, `tree`, `base` and `certificate` on every turn,
so those six import neither attrs nor cattrs.
"""
