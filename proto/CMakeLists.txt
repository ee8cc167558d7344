# What needs no protobuf is apart, because gpuctl uses it and knows nothing of the protocol.
add_library(common STATIC array.c element.c error.c files.c names.c places.c spin.c text.c units.c)
target_link_libraries(common PUBLIC m)

gpud_protobuf(wire gpud.proto)
add_library(proto STATIC channel.c message.c)
target_link_libraries(proto PUBLIC common wire)
