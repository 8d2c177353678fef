# The script that joins OBJECTS into OUTPUT, in which only the public API is global. An archive of
# the objects as they are would have the linker merge their spdlog and fmt with the host's.
cmake_minimum_required(VERSION 3.22)

file(READ "${CMAKE_CURRENT_LIST_DIR}/exports.map" map)
string(REGEX MATCHALL "[^ \n;/]+\\*" public "${map}")
list(TRANSFORM public PREPEND --keep-global-symbol=)
execute_process(COMMAND "${LD}" -r --force-group-allocation -o "${OUTPUT}.whole" ${OBJECTS}
                COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${OBJCOPY}" --localize-hidden --wildcard ${public} "${OUTPUT}.whole"
                        "${OUTPUT}" COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE "${OUTPUT}.whole")
