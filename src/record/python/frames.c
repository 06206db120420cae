#include "record/python/frames.h"

#define MAX_INTERPRETERS 256
#define MAX_STATES 32768
#define WINDOW 2048 // bytes before a frame that are copied with it, and hold its callers
#define PAGE 4096
#define STARTS 40      // how often the thread is asked for its current frame
#define FIRST_TRIES 12 // how often the first answer is read, in the hope of finding it in use
#define SIGHTINGS 3
#define NEAR_CALLERS 4	// frames, beyond which a caller outlasts a reading
#define MAX_COPIES 1024 // after which no further try begins
#define OWNED_BY_C 3 // this owner and the next mark the frame that starts a call of the interpreter
#define TAG_BITS 3   // of the reference to a frame's code

// A frame as it was copied.
struct raw_frame {
	uint64_t code, instruction;
	size_t copy;	  // which of the reading's copies it is from
	bool has_ended;	  // by its own word, which only 3.10 gives
	bool starts_call; // it is the outermost of one call of the interpreter
};

struct reader {
	struct pfz_py_codes *codes;
	const struct pfz_py_process *process;
	const struct pfz_py_target *target;
	struct pfz_py_reading *reading;
	size_t copies;
	// The last two copies. A frame on the C stack comes between frames that are neighbours.
	struct window {
		uint64_t start, end;
		size_t copy;
		uint8_t bytes[WINDOW + PFZ_PY_FRAME_BYTES];
	} windows[2];
	size_t last_used;
	struct raw_frame frames[PFZ_PY_MAX_FRAMES];
	size_t count;
	uint64_t witness, next_witness; // see is_witnessed()
	unsigned sightings;
};

enum verdict {
	BROKEN,
	STALE,	   // well formed, but its frames may never have been one stack
	RETURNING, // only the innermost frame has returned, or is about to
	SOUND,
};

static pid_t id_of(const struct pfz_py_target *target, const uint8_t *state)
{
	const struct pfz_py_layout *layout = &target->layout;
	if (layout->thread.id)
		return pfz_py_int(state, layout->thread.id);
	return (pid_t)(uint32_t)pfz_py_follow(target, pfz_py_word(state, layout->thread.pthread) +
							      target->pthread_id);
}

void pfz_py_list_states(const struct pfz_py_target *target, struct pfz_py_states *states)
{
	const struct pfz_py_links *links = &target->layout.links;
	uint64_t interpreter = pfz_py_follow(target, target->runtime + links->first_interpreter);
	states->all.len = 0;
	for (size_t i = 0; interpreter && i < MAX_INTERPRETERS; i++) {
		uint64_t gil = target->layout.minor < 12
				       ? target->runtime + links->gil
				       : pfz_py_follow(target, interpreter + links->gil);
		uint64_t address = pfz_py_follow(target, interpreter + links->first_thread);
		uint8_t state[PFZ_PY_THREAD_BYTES];
		while (address && states->all.len < MAX_STATES &&
		       pfz_py_read(target, address, state, sizeof(state)) &&
		       pfz_py_word(state, PFZ_PY_THREAD_INTERPRETER) == interpreter) {
			VEC_PUSH(&states->all,
				 (struct pfz_py_state){
					 address, gil,
					 pfz_py_word(state, target->layout.thread.pthread),
					 id_of(target, state) });
			address = pfz_py_word(state, PFZ_PY_THREAD_NEXT);
		}
		interpreter = pfz_py_follow(target, interpreter + links->next_interpreter);
	}
}

// The address of the thread's innermost frame, or 0.
static uint64_t current_frame(struct reader *reader, const struct pfz_py_state *state)
{
	const struct pfz_py_layout *layout = &reader->target->layout;
	uint8_t copy[PFZ_PY_THREAD_BYTES];
	if (!pfz_py_read(reader->target, state->address, copy, sizeof(copy)) ||
	    pfz_py_word(copy, layout->thread.pthread) != state->pthread ||
	    (layout->thread.id && pfz_py_int(copy, layout->thread.id) != state->id))
		return 0;
	uint64_t c_frame = layout->thread.c_frame ? pfz_py_word(copy, layout->thread.c_frame) : 0;
	reader->reading->c_stack = c_frame;
	return c_frame && layout->minor > 10
		       ? pfz_py_follow(reader->target, c_frame + layout->thread.frame)
		       : pfz_py_word(copy, layout->thread.frame);
}

static bool fill(struct reader *reader, struct window *window, uint64_t start, uint64_t end)
{
	bool ok = pfz_py_read(reader->target, start, window->bytes, (size_t)(end - start));
	window->copy = ++reader->copies;
	window->start = start;
	window->end = ok ? end : 0;
	return ok;
}

// From 3.11 on a function's frame lies just after its caller's. Copying them together shows them
// as they were at nearly one moment.
static const uint8_t *copy_frame(struct reader *reader, uint64_t address)
{
	const struct pfz_py_layout *layout = &reader->target->layout;
	uint64_t end = address + layout->frame.mark + 1;
	if (address < PAGE || end < address || address % 8)
		return NULL;
	for (size_t i = 0; i < PFZ_COUNT(reader->windows); i++) {
		const struct window *window = &reader->windows[i];
		if (address >= window->start && end <= window->end) {
			reader->last_used = i;
			return window->bytes + (address - window->start);
		}
	}
	reader->last_used = !reader->last_used;
	struct window *window = &reader->windows[reader->last_used];
	uint64_t start = layout->minor > 10 ? address - WINDOW : address;
	return fill(reader, window, start, end) ||
			       fill(reader, window, PFZ_MAX(start, address / PAGE * PAGE), end)
		       ? window->bytes + (address - window->start)
		       : NULL;
}

// Copies the chain of frames as quickly as can be. False if it is broken.
static bool gather(struct reader *reader, uint64_t address)
{
	const struct pfz_py_layout *layout = &reader->target->layout;
	reader->windows[0].end = reader->windows[1].end = reader->count = 0;
	bool has_entry = false;
	for (size_t step = 0; address && step < PFZ_PY_MAX_FRAMES; step++) {
		const uint8_t *frame = copy_frame(reader, address);
		if (!frame)
			return false;
		uint8_t mark = frame[layout->frame.mark];
		// In 3.10 a frame that has ended may be linked into a list of free ones.
		if (layout->minor == 10 && mark && step)
			return false;
		if (layout->minor >= 12 && (mark == OWNED_BY_C || mark == OWNED_BY_C + 1)) {
			if (reader->count && !has_entry)
				reader->reading->c_stack = address;
			if (reader->count)
				reader->frames[reader->count - 1].starts_call = has_entry = true;
		} else {
			reader->frames[reader->count++] = (struct raw_frame){
				.code = pfz_py_word(frame, layout->frame.code) &
					~(uint64_t)TAG_BITS,
				.instruction = pfz_py_word(frame, layout->frame.instruction),
				.copy = reader->windows[reader->last_used].copy,
				.has_ended = layout->minor == 10 && mark,
				.starts_call = layout->minor == 10 || (layout->minor == 11 && mark),
			};
		}
		address = pfz_py_word(frame, layout->frame.caller);
	}
	reader->reading->flags = address ? PFZ_PYTHON_CUT : 0;
	return reader->count;
}

// The offset in bytes of the frame's instruction. A frame that has yet to start may be just before
// its first.
static bool find_offset(const struct pfz_py_layout *layout, const struct raw_frame *frame,
			const struct pfz_py_code *code, uint32_t *offset)
{
	uint64_t at = layout->minor == 10 ? 2 * (uint64_t)(int32_t)(uint32_t)frame->instruction
					  : frame->instruction - code->start;
	at = at == (uint64_t)-2 ? 0 : at;
	*offset = (uint32_t)at;
	return at / 2 < code->instructions.len / 2 && at % 2 == 0;
}

// A caller that was copied later than the innermost frame may have made way for another function
// in between, as when the innermost is a generator's. It has not, if several tries in a row find it
// at the same instruction. That is remembered, for a short function gives few chances to see it.
static bool is_witnessed(struct reader *reader, struct pfz_py_code *callee,
			 const struct raw_frame *caller, bool is_stale)
{
	reader->sightings = caller->instruction == reader->witness ? reader->sightings + 1 : 1;
	reader->next_witness = is_stale ? 0 : caller->instruction;
	if (reader->sightings >= SIGHTINGS && !is_stale)
		callee->known_caller = caller->instruction;
	return caller->instruction == callee->known_caller;
}

static bool is_near_python_call(const struct pfz_py_code *code, uint32_t offset)
{
	size_t start = offset - PFZ_MIN(offset, PFZ_PY_LONGEST_INSTRUCTION);
	size_t end = PFZ_MIN(offset + PFZ_PY_LONGEST_INSTRUCTION, code->instructions.len);
	return memchr(code->calls_python + start / 2, 1, (end - start) / 2);
}

// The memory of a frame that has returned may by now follow another caller's.
static bool has_returned(const struct pfz_py_layout *layout, const struct raw_frame *frame,
			 const struct pfz_py_code *code, uint32_t offset)
{
	return layout->minor == 10 ? frame->has_ended
				   : memchr(layout->returns, code->instructions.data[offset],
					    sizeof(layout->returns)) != NULL;
}

// A generator that has yielded has no caller, and so looks like the outermost frame.
static bool may_be_outermost(const struct pfz_py_layout *layout, const struct raw_frame *frame,
			     const struct pfz_py_code *code)
{
	return frame->starts_call && !(code->is_generator && layout->minor < 12);
}

static void add_frame(struct reader *reader, const struct raw_frame *frame,
		      struct pfz_py_code *code, uint32_t offset)
{
	struct pfz_py_reading *reading = reader->reading;
	unsigned minor = reader->target->layout.minor;
	if (!reading->frames.len) {
		reading->point = (struct pfz_py_point){ code->start + offset,
							code->start + code->instructions.len };
		reading->calls_python = is_near_python_call(code, offset);
		reading->shares_c_frame = minor > 10;
	}
	VEC_PUSH(&reading->frames,
		 pfz_py_location(reader->codes, code, minor, offset) << 1 | frame->starts_call);
}

// Turns the copied frames into the reading's.
static enum verdict resolve(struct reader *reader)
{
	const struct pfz_py_layout *layout = &reader->target->layout;
	bool is_stale = false, is_returning = false, needs_witness = layout->minor > 10;
	struct pfz_py_code *callee = NULL;
	reader->reading->frames.len = 0;
	for (size_t i = 0; i < reader->count; i++) {
		const struct raw_frame *frame = &reader->frames[i];
		struct pfz_py_code *code =
			pfz_py_code_at(reader->codes, reader->process, frame->code);
		uint32_t offset;
		if (!code || !find_offset(layout, frame, code, &offset))
			return BROKEN;
		if (has_returned(layout, frame, code, offset))
			*(i || code->is_generator ? &is_stale : &is_returning) = true;
		if (i + 1 == reader->count && !reader->reading->flags)
			is_stale |= !may_be_outermost(layout, frame, code);
		if (needs_witness && callee && frame->copy != reader->frames->copy &&
		    !code->is_generator) {
			if (i < NEAR_CALLERS || callee->is_generator)
				is_stale |= !is_witnessed(reader, callee, frame, is_stale);
			needs_witness = false;
		}
		if (i && !reader->frames[i - 1].starts_call && !is_stale && !is_returning)
			code->calls_python[offset / 2] = true;
		if (!code->is_shim)
			add_frame(reader, frame, code, offset);
		callee = code;
	}
	if (!reader->reading->frames.len)
		return BROKEN;
	return is_stale ? STALE : is_returning ? RETURNING : SOUND;
}

static enum verdict try_once(struct reader *reader, uint64_t address, uint64_t code)
{
	reader->witness = reader->next_witness;
	reader->next_witness = 0;
	return gather(reader, address) && (!code || reader->frames->code == code) ? resolve(reader)
										  : BROKEN;
}

// A short function has often returned before its frame is copied. Starting again from the current
// frame would favour long functions, so this waits a little for the same one to be called again.
// The shortest are hardly ever seen but at their return. That will do, if the frame is the current
// one between two tries that find it under the same caller.
static bool read_running(struct reader *reader, const struct pfz_py_state *state, uint64_t address,
			 unsigned tries)
{
	uint64_t code = 0, vouched_caller = 0;
	for (; tries && reader->copies < MAX_COPIES; tries--) {
		enum verdict verdict = try_once(reader, address, code);
		uint64_t caller = reader->count > 1 ? reader->frames[1].code : address;
		if (verdict == SOUND || (verdict == RETURNING && caller == vouched_caller))
			return true;
		code = verdict == BROKEN ? code : reader->frames->code;
		vouched_caller = verdict == RETURNING && current_frame(reader, state) == address
					 ? caller
					 : 0;
	}
	return false;
}

bool pfz_py_read_frames(struct pfz_py_codes *codes, const struct pfz_py_process *process,
			const struct pfz_py_state *state, bool is_still,
			struct pfz_py_reading *reading)
{
	static struct reader reader; // too large to clear for each reading
	reader.codes = codes;
	reader.process = process;
	reader.target = &process->target;
	reader.reading = reading;
	reader.copies = reader.next_witness = 0;
	pfz_py_codes_begin(codes);
	uint64_t first = current_frame(&reader, state), address = first;
	bool has_moved = false;
	for (unsigned start = 0;
	     !is_still && address && start < STARTS && reader.copies < MAX_COPIES; start++) {
		if (read_running(&reader, state, address, start ? 1 : FIRST_TRIES))
			return true;
		address = current_frame(&reader, state);
		has_moved |= address != first;
	}
	// A thread that stands still may be in the middle of a return, but nothing has changed
	// under us.
	if (first && !has_moved && try_once(&reader, first, 0) != BROKEN)
		return true;
	reading->frames.len = 0;
	return false;
}
