#include "bundle/order.h"

// What a row is sorted by: two texts, then two numbers, and for a frame then the rest of it.
struct key {
	const char *texts[2];
	uint64_t numbers[2];
	const struct pfz_safe_frame *frame;
	uint32_t id;
};

typedef struct key key_maker(const struct pfz_safe_profile *profile, const struct pfz_order *order,
			     uint32_t id);

static struct key event_key(const struct pfz_safe_profile *profile,
			    const struct pfz_order *order PFZ_UNUSED, uint32_t id)
{
	return (struct key){ .texts = { pfz_safe_chars(profile->events.at[id].name), "" } };
}

static struct key thread_key(const struct pfz_safe_profile *profile,
			     const struct pfz_order *order PFZ_UNUSED, uint32_t id)
{
	const struct pfz_safe_thread *thread = &profile->threads.at[id];
	return (struct key){
		.texts = { pfz_safe_chars(thread->program), pfz_safe_chars(thread->name) },
		.numbers = { thread->flags },
	};
}

static struct key module_key(const struct pfz_safe_profile *profile,
			     const struct pfz_order *order PFZ_UNUSED, uint32_t id)
{
	const struct pfz_safe_module *module = &profile->modules.at[id];
	return (struct key){
		.texts = { pfz_safe_chars(module->name), pfz_safe_chars(module->build_id) },
		.numbers = { module->flags },
	};
}

static struct key frame_key(const struct pfz_safe_profile *profile, const struct pfz_order *order,
			    uint32_t id)
{
	const struct pfz_safe_frame *frame = &profile->frames.at[id];
	uint32_t kind = (uint32_t)frame->origin << 16 | frame->flags;
	return (struct key){
		.texts = { pfz_safe_chars(frame->name), "" },
		.numbers = { pfz_pair(order->modules.numbers[frame->module], kind), frame->start },
		.frame = frame,
	};
}

static int compare_frames(const struct pfz_safe_frame *a, const struct pfz_safe_frame *b)
{
	int order = strcmp(pfz_safe_chars(a->alias), pfz_safe_chars(b->alias));
	order = order ? order : strcmp(pfz_safe_chars(a->file), pfz_safe_chars(b->file));
	order = order ? order : PFZ_COMPARE(a->file_number, b->file_number);
	return order ? order
		     : PFZ_COMPARE(pfz_pair(a->line, a->offset), pfz_pair(b->line, b->offset));
}

static int compare_keys(const void *left, const void *right)
{
	const struct key *a = *(const struct key *const *)left;
	const struct key *b = *(const struct key *const *)right;
	int order = strcmp(a->texts[0], b->texts[0]);
	if (!order)
		order = strcmp(a->texts[1], b->texts[1]);
	for (size_t i = 0; !order && i < PFZ_COUNT(a->numbers); i++)
		order = PFZ_COMPARE(a->numbers[i], b->numbers[i]);
	return order || !a->frame ? order : compare_frames(a->frame, b->frame);
}

static void start_numbering(struct pfz_numbering *numbering, size_t count)
{
	numbering->ids = pfz_array(count, sizeof(uint32_t));
	numbering->numbers = pfz_array(count, sizeof(uint32_t));
}

static void reach(struct pfz_numbering *numbering, uint32_t id)
{
	if (!numbering->numbers[id])
		numbering->ids[numbering->len++] = id;
	numbering->numbers[id] = 1;
}

static void number(struct pfz_numbering *numbering, key_maker *make_key,
		   const struct pfz_safe_profile *profile, const struct pfz_order *order)
{
	AUTO_FREE struct key *keys = pfz_array(numbering->len, sizeof(*keys));
	AUTO_FREE struct key **sorted = pfz_array(numbering->len, sizeof(struct key *));

	for (size_t i = 0; i < numbering->len; i++) {
		keys[i] = make_key(profile, order, numbering->ids[i]);
		keys[i].id = numbering->ids[i];
		sorted[i] = &keys[i];
	}
	pfz_sort(sorted, numbering->len, sizeof(struct key *), compare_keys);
	for (uint32_t i = 0; i < numbering->len; i++) {
		numbering->ids[i] = sorted[i]->id;
		numbering->numbers[sorted[i]->id] = i + 1;
	}
}

// Marks all that the stacks reach. `sizes` gets the number of such nodes in each node's subtree.
static void reach_all(struct pfz_order *order, const struct pfz_safe_profile *profile,
		      uint32_t *sizes)
{
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		reach(&order->events, stack->event);
		reach(&order->threads, stack->thread);
		sizes[stack->node] = 1;
	}
	for (size_t i = profile->nodes.len - 1; i > PFZ_ROOT; i--) {
		if (!sizes[i])
			continue;
		const struct pfz_node *node = &profile->nodes.at[i];
		sizes[node->parent] = PFZ_MAX(sizes[node->parent], 1) + sizes[i];
		reach(&order->frames, node->key);
	}
	for (size_t i = 0; i < order->frames.len; i++) {
		uint32_t module = profile->frames.at[order->frames.ids[i]].module;
		if (module != PFZ_NO_MODULE)
			reach(&order->modules, module);
	}
}

struct ranked {
	uint64_t rank;
	uint32_t id;
};

// A radix sort, which passes over the bytes in which no ranks differ.
static void sort_by_rank(struct ranked **items, size_t count)
{
	AUTO_FREE struct ranked *spare = pfz_array(count, sizeof(*spare));

	uint64_t differing = 0;
	for (size_t i = 1; i < count; i++)
		differing |= (*items)[i].rank ^ (*items)[0].rank;
	for (unsigned shift = 0; shift < 64; shift += 8) {
		if (!(uint8_t)(differing >> shift))
			continue;
		struct ranked *from = *items;
		size_t starts[UINT8_MAX + 2] = { 0 };
		for (size_t i = 0; i < count; i++)
			starts[(uint8_t)(from[i].rank >> shift) + 1]++;
		for (size_t digit = 1; digit <= UINT8_MAX; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			spare[starts[(uint8_t)(from[i].rank >> shift)]++] = from[i];
		*items = spare;
		spare = from;
	}
}

// Turns each of `sizes` into the node's position in a walk that takes children by frame number.
// Most nodes are only children, and so need no sorting.
static void position_nodes(const struct pfz_order *order, const struct pfz_safe_profile *profile,
			   uint32_t *sizes)
{
	const struct pfz_node *nodes = profile->nodes.at;
	AUTO_VEC VEC(struct ranked) siblings = { 0 };
	for (uint32_t id = 1; id < profile->nodes.len; id++) {
		uint64_t rank = pfz_pair(nodes[id].parent, order->frames.numbers[nodes[id].key]);
		if (!sizes[id] || sizes[id] + 1 == sizes[nodes[id].parent])
			continue;
		VEC_PUSH(&siblings, (struct ranked){ rank, id });
	}
	sort_by_rank(&siblings.at, siblings.len);
	uint32_t before = 0; // nodes under the earlier children of the same parent
	for (size_t i = 0, parent = PFZ_ROOT; i < siblings.len; i++) {
		uint32_t id = siblings.at[i].id;
		before = nodes[id].parent == parent ? before : 0;
		parent = nodes[id].parent;
		siblings.at[i].rank = before;
		before += sizes[id];
	}
	memset(sizes, 0, profile->nodes.len * sizeof(*sizes));
	for (size_t i = 0; i < siblings.len; i++)
		sizes[siblings.at[i].id] = (uint32_t)siblings.at[i].rank;
	for (size_t id = 1; id < profile->nodes.len; id++)
		sizes[id] += sizes[nodes[id].parent] + 1;
}

static void sort_stacks(struct pfz_order *order, const struct pfz_safe_profile *profile,
			const uint32_t *positions)
{
	size_t count = profile->stacks.len;
	AUTO_FREE struct ranked *stacks = pfz_array(count, sizeof(*stacks));
	order->stacks = pfz_array(count, sizeof(*order->stacks));

	for (uint32_t i = 0; i < count; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		uint32_t group = (order->events.numbers[stack->event] - 1) * PFZ_MAX_THREADS +
				 order->threads.numbers[stack->thread] - 1;
		stacks[i] = (struct ranked){ pfz_pair(group, positions[stack->node]), i };
	}
	sort_by_rank(&stacks, count);
	for (size_t i = 0; i < count; i++)
		order->stacks[i] = profile->stacks.at[stacks[i].id];
}

// Each event's period is the one that most of its rows have, if there is such a majority: the
// Boyer-Moore vote finds it. Any other period is as right, and only makes the table longer.
static void choose_periods(struct pfz_order *order, const struct pfz_safe_profile *profile)
{
	struct pfz_bundle_event *events = pfz_array(order->events.len, sizeof(*events));
	AUTO_FREE size_t *leads = pfz_array(order->events.len, sizeof(*leads));
	order->periods = (struct pfz_bundle_events){ events, order->events.len };

	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &order->stacks[i];
		uint32_t row = order->events.numbers[stack->event] - 1;
		uint64_t period = stack->samples ? stack->weight / stack->samples : 0;
		events[row].id = stack->event;
		events[row].samples += stack->samples;
		events[row].weight += stack->weight;
		if (!leads[row])
			events[row].period = period;
		leads[row] = period == events[row].period ? leads[row] + 1 : leads[row] - 1;
	}
}

void pfz_order_init(struct pfz_order *order, const struct pfz_safe_profile *profile)
{
	AUTO_FREE uint32_t *nodes = pfz_array(profile->nodes.len, sizeof(*nodes));
	*order = (struct pfz_order){ 0 };
	start_numbering(&order->events, profile->events.len);
	start_numbering(&order->threads, profile->threads.len);
	start_numbering(&order->modules, profile->modules.len);
	start_numbering(&order->frames, profile->frames.len);
	reach_all(order, profile, nodes);
	number(&order->events, event_key, profile, order);
	number(&order->threads, thread_key, profile, order);
	number(&order->modules, module_key, profile, order);
	number(&order->frames, frame_key, profile, order);
	position_nodes(order, profile, nodes);
	sort_stacks(order, profile, nodes);
	choose_periods(order, profile);
}

void pfz_order_fini(struct pfz_order *order)
{
	struct pfz_numbering *all[] = { &order->events, &order->threads, &order->modules,
					&order->frames };
	for (size_t i = 0; i < PFZ_COUNT(all); i++) {
		free(all[i]->ids);
		free(all[i]->numbers);
	}
	free(order->stacks);
	free(order->periods.at);
}
