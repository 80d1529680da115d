target_sources(headcount_objects PRIVATE columns.c path_walk.c paths.c reader.c scan.c splitter.c)
