// SPDX-License-Identifier: MIT
// What C++ needs beyond libperfmon.h, which includes this. See libperfmon(3).
#ifndef LIBPERFMON_HPP
#define LIBPERFMON_HPP

// A function would hide the structure of its name. A macro with parameters does not.
extern "C" {
const perfmon_event *perfmon_event_function(const perfmon *pm, unsigned int index)
	__asm__("perfmon_event");
perfmon *perfmon_create_function(perfmon_create *create) __asm__("perfmon_create");
}

#define perfmon_event(...)	perfmon_event_function(__VA_ARGS__)
#define perfmon_create(...)	perfmon_create_function(__VA_ARGS__)

#if __cplusplus >= 201402L

// C++ takes designators only in the members' order, and warns of those left out. So here
// each ".member = value" is an assignment to a stand-in, which is then applied.
extern "C++" {
namespace perfmon_detail {

template <typename T> struct assignment {
	T perfmon_options::*member;
	T value;
};

template <typename T> struct stand_in {
	T perfmon_options::*member;

	constexpr assignment<T> operator=(T value) const { return { member, value }; }
};

struct stand_ins {
	stand_in<uint32_t> flags{ &perfmon_options::flags };
	stand_in<int32_t> target{ &perfmon_options::target };
	stand_in<uint32_t> engine{ &perfmon_options::engine };
	stand_in<uint64_t> period{ &perfmon_options::period };
	stand_in<uint64_t> buffer_size{ &perfmon_options::buffer_size };
	stand_in<uint64_t> turn_ns{ &perfmon_options::turn_ns };
	stand_in<uint64_t> frequency{ &perfmon_options::frequency };
	stand_in<uint64_t> stack_size{ &perfmon_options::stack_size };
	stand_in<uint64_t> range_start{ &perfmon_options::range_start };
	stand_in<uint64_t> range_end{ &perfmon_options::range_end };
};

constexpr perfmon_options defaults()
{
	perfmon_options options{};

	options.size = sizeof(options);
	return options;
}

template <typename T> constexpr perfmon_options operator|(perfmon_options options, assignment<T> it)
{
	options.*it.member = it.value;
	return options;
}

// For an argument that was left out
constexpr perfmon_options operator|(perfmon_options options, const stand_ins &)
{
	return options;
}

}
}

#define PERFMON_DETAIL_ONE(it)	| (::perfmon_detail::stand_ins{} it)
#define PERFMON_DETAIL_ALL(a, b, c, d, e, f, g, h, ...)						\
	{ ::perfmon_detail::defaults() PERFMON_DETAIL_ONE(a) PERFMON_DETAIL_ONE(b)		\
	  PERFMON_DETAIL_ONE(c) PERFMON_DETAIL_ONE(d) PERFMON_DETAIL_ONE(e) PERFMON_DETAIL_ONE(f)	\
	  PERFMON_DETAIL_ONE(g) PERFMON_DETAIL_ONE(h) }

#undef PERFMON_OPTIONS
#define PERFMON_OPTIONS(...)	PERFMON_DETAIL_ALL(__VA_ARGS__, , , , , , , , )

#endif

#endif
