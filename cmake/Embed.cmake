# Run as a script: writes OUTPUT, a C file that holds the text of FILES (comma-separated, relative
# to the current folder), as the lists that kernels/cuda/compile.h declares.
string(REPLACE "," ";" FILES "${FILES}")
foreach(file IN LISTS FILES)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND names "\"${file}\",\n")
  string(APPEND texts "\"${escaped}\",\n")
endforeach()
file(WRITE ${OUTPUT} "const char *const embedded_names[] = {\n${names}0};\n"
                     "const char *const embedded_texts[] = {\n${texts}0};\n")
