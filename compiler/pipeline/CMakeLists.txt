ksc_add_stage(pipeline SOURCES pipeline.cpp DEPENDS lower ad opt cpu gpu codegen)
