"""Side walks that vary one step: twins, canaries, awkward values, races, kills and clones."""
