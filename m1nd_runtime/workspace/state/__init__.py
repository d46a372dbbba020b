"""Where m1nd keeps its own files, which project they belong to, and how they are kept safe."""
