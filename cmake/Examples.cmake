# Each examples/*.cpp is one program.

weft_add_programs(examples *.cpp)
