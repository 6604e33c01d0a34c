ksc_add_stage(pipeline SOURCES pipeline.cpp remarks.cpp runner.cpp DEPENDS lower ad opt cpu gpu codegen)
