# Writes the source file OUTPUT, which defines compiler_build_id() as a hash of the files SOURCES.

set(hashes)
foreach(source IN LISTS SOURCES)
  file(SHA256 "${source}" hash)
  string(APPEND hashes "${hash}")
endforeach()
string(SHA256 id "${hashes}")
string(SUBSTRING "${id}" 0 32 id)
file(WRITE "${OUTPUT}"
  "namespace reaxis::runtime {\nconst char *compiler_build_id() { return \"${id}\"; }\n}\n")
