# The steps of the broker at which its tests inject failures.
$(BUILD)/tests/unit/broker_faults: WRAP = request_submit reply_write entry_remove events_record \
	run_finish confine_reader request_file_parse watch_start pthread_create
