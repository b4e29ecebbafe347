// memshift, which parses with Clang, does not read this.
