// What each kind of name becomes, and that cleaning the result again changes nothing.
#include "redact/clean.h"
#include "unit.h"

#define SAME NULL

struct row {
	const char *name;
	const char *want; // SAME for the name itself
};

static void check(const char *policy_name, enum pfz_shape shape, enum pfz_text_kind kind,
		  const struct row *rows, size_t count)
{
	struct pfz_error err;
	struct pfz_policy *policy =
		pfz_policy_new(&(struct pfz_policy_options){ .policy = policy_name }, &err);
	struct pfz_profile *raw = pfz_profile_new();
	static const char *const words[] = { "tor", "mallory", "wintermute", "db7.corp.example",
					     "worker" };
	for (size_t i = 0; i < PFZ_COUNT(words); i++)
		pfz_profile_private_word(raw, words[i], strlen(words[i]));
	struct pfz_cleaner cleaner;
	pfz_cleaner_init(&cleaner, policy, raw);
	size_t wrong = 0;
	for (size_t i = 0; i < 2 * count; i++) {
		const char *want = rows[i / 2].want ? rows[i / 2].want : rows[i / 2].name;
		const char *name = i % 2 ? want : rows[i / 2].name;
		const char *got = pfz_clean(&cleaner, name, shape, kind);
		if (strcmp(got, want) != 0) {
			print_error("%s\n   gave %s\n    not %s\n", name, got, want);
			wrong++;
		}
	}
	enum pfz_code fault = cleaner.fault.code;
	pfz_cleaner_fini(&cleaner);
	pfz_profile_free(raw);
	pfz_policy_free(policy);
	assert_int_equal(fault, PFZ_OK);
	assert_int_equal(wrong, 0);
}

#define CHECK(policy, shape, kind, rows) check(policy, shape, kind, rows, PFZ_COUNT(rows))

TEST(short_symbols_lose_parameters)
{
	static const struct row rows[] = {
		{ "ns::f(int, char const*)", "ns::f" },
		{ "ns::T::get() const &&", "ns::T::get" },
		{ "f(int) [clone .isra.0] [clone .cold]", "f" },
		{ "f(void (*)(int))", "f" },
		{ "f(int)@plt", "f@plt" },
		{ "f(std::vector<int, std::alloc", "f" },
		{ "(anonymous namespace)::f(int)", "(anonymous namespace)::f" },
		{ "a::(anonymous namespace)::f(int)", "a::(anonymous namespace)::f" },
		{ "name[abi:cxx11](int)", "name[abi:cxx11]" },
		{ "T::operator()(int) const", "T::operator()" },
		{ "T::operator[](unsigned long)", "T::operator[]" },
		{ "operator<<(std::ostream&, T const&)", "operator<<" },
		{ "operator< <int>(T<int>, T<int>)", "operator< <int>" },
		{ "T::operator->() const", "T::operator->" },
		{ "T::operator,(int)", "T::operator," },
		{ "T::operator/=(int)", "T::operator/=" },
		{ "T::operator char const*() const", "T::operator char const*" },
		{ "operator new[](unsigned long)", "operator new[]" },
		{ "f(int)::{lambda(auto:1)#2}::operator()<int>(int) const",
		  "f(int)::{lambda(auto:1)#2}::operator()<int>" },
		{ "std::function<bool (int)>::operator()(int) const",
		  "std::function<bool (int)>::operator()" },
		{ "f(int)::$_0::operator()() const", "f(int)::$_0::operator()" },
	};
	CHECK("default", PFZ_SHAPE_SYMBOL, PFZ_TEXT_SYMBOL, rows);
}

TEST(short_symbols_lose_literals)
{
	static const struct row rows[] = {
		{ "f<(char)67, (char)78, (char)-5>()", "f<_>" },
		{ "std::array<int, 3ul>::at(unsigned long)", "std::array<int, _>::at" },
		{ "f<(char)67. (char)78. (char)79>()", "f<_>" },
		{ "decltype ({parm#1}+(123456789)) f<int>(int)", "decltype ({parm#1}+(_)) f<int>" },
		{ "f<true, false, T, -1>", "f<_, T, _>" },
		{ "f<(ns::Colour)2>", "f<_>" },
		{ "f<S<3ul>{char [3]{(char)67, (char)78}}>()", "f<S<_>{char [_]{_}}>" },
		{ "f<(double)[4008000000000000]>()", "f<_>" },
		{ "f<\"a>b\\\"c\", 'x', '\\n'>", "f<_>" },
		{ "f<((1)>(2)), 67, 78>", "f<((_)>(_)), _>" },
		{ "f<(1)>>(2), 67>", "f<(_)>>(_), _>" },
		{ "f(S<67>)::{lambda()#1}::operator()()", "f(S<_>)::{lambda()#1}::operator()" },
		{ "f<(char)67, (char)7", "f<_" },
		{ "<[u8; 2]>::eq", "<[u8; _]>::eq" },
		{ "main.F[go.shape.struct { A int \"json:x\" }]",
		  "main.F[go.shape.struct { A int _ }]" },
		{ "_GLOBAL__sub_I__Z1fIJLc67ELc78EEEvv", "_GLOBAL__sub_I__Z1fIJ" },
	};
	CHECK("default", PFZ_SHAPE_SYMBOL, PFZ_TEXT_SYMBOL, rows);
}

TEST(mangled_names_give_their_outline)
{
	static const struct row rows[] = {
		{ "_Z4spinIJLc67ELc78EEEvv", "spin" },
		{ "_ZN4acme4TextIJLc67ELc78EEE3runEv", "acme::Text::run" },
		{ "_ZNK4acme4TextIJL6Colour67ELS1_78ESt6vectorIiSaIiEEEEclEv",
		  "acme::Text::operator()" },
		{ "_ZN12_GLOBAL__N_14TextILi5EED2Ev", "(anonymous namespace)::Text::~Text" },
		{ "_ZNSt6vectorI6SecretE9push_backEOS0_", "std::vector::push_back" },
		{ "_ZZ4mainENKUlvE_clEv", "main::[...]" },
		{ "_ZN4acme4TextIJLc67ELc7", "acme::Text::[...]" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_RINvCs1a_4demo4spinKRe736563726574_E", "demo::spin::[...]" },
		{ "_ZERO_page", SAME },
		{ "_RINGBUF_read", SAME },
	};
	CHECK("default", PFZ_SHAPE_SYMBOL, PFZ_TEXT_SYMBOL, rows);
}

TEST(bare_symbols_lose_all_arguments)
{
	static const struct row rows[] = {
		{ "<[(u8, u64)]>::sort" },
		{ "std::vector<acme::Order, std::allocator<acme::Order> >::push_back(int)",
		  "std::vector::push_back" },
		{ "operator<< <acme::Order>(int)", "operator<<" },
		{ "operator==<acme::Order>(int)", "operator==" },
		{ "f<&T::operator>, acme::Order>(int)", "f" },
		{ "f<((1)>(2)), acme::Order>(int)", "f" },
		{ "f<decltype ({parm#1}->x), acme::Order>(int)", "f" },
		{ "f(acme::Order)::{lambda(acme::Id)#1}::operator()<int>(int)",
		  "f()::{lambda()#1}::operator()" },
		{ "f[abi:cxx11]<acme::Order>()", "f[abi:cxx11]" },
		{ "std::vector<acme::Ord", "std::vector" },
		{ "<alloc::vec::Vec<acme::Order> as core::ops::Drop>::drop",
		  "<alloc::vec::Vec as core::ops::Drop>::drop" },
		{ "core::ptr::drop_in_place::<fn() -> acme::Order>", "core::ptr::drop_in_place" },
		{ "core::array::<impl Default for T>::default", SAME },
		{ "slices.Sort[go.shape.[]acme.Order]", "slices.Sort[...]" },
	};
	CHECK("strict", PFZ_SHAPE_SYMBOL, PFZ_TEXT_SYMBOL, rows);
}

TEST(honest_names_pass_every_policy)
{
	static const struct row rows[] = {
		{ "tor_malloc" },
		{ "tor::Relay::run" },
		{ "worker" },
		{ "wintermute::run" },
		{ "net/http.(*conn).serve" },
		{ "github.com/acme/x/v2.(*T).Run-fm" },
		{ "gopkg.in/yaml%2ev3.(*parser).parse.func1.2" },
		{ "java/lang/String" },
		{ "com/acme/home/Page.render" },
		{ "-[NSString(Extras) stringByAppending:with:]" },
		{ "memcpy@GLIBC_2.2.5" },
		{ "memcpy@@GLIBC_2.14" },
		{ "read@got.plt" },
		{ "lock_timer_base.isra.35.constprop.0" },
		{ "f.llvm.12345678901234567890" },
		{ "face::add" },
		{ "x86_64::add" },
		{ "feed::bad::cafe" },
		{ "core::fmt::write::h67c9877e6f2a615c" },
		{ "std::rt::lang_start::{{closure}}" },
		{ "rustc::f::{closure#0}" },
		{ "sha256_block_data_order_avx2" },
		{ "d2i_PKCS8_PRIV_KEY_INFO_fp" },
		{ "VisitI32x4DotI8x16I7x16AddS" },
		{ "Builtins_Call_ReceiverIsNotNullOrUndefined_Baseline_Compact" },
		{ "T::operator/" },
		{ "ksoftirqd/3" },
	};
	for (size_t i = 0; pfz_policy_builtin(i); i++) {
		CHECK(pfz_policy_builtin(i), PFZ_SHAPE_SYMBOL, PFZ_TEXT_SYMBOL, rows);
		CHECK(pfz_policy_builtin(i), PFZ_SHAPE_IMPORTED, PFZ_TEXT_SCRIPT, rows);
	}
}

TEST(honest_files_pass)
{
	static const struct row rows[] = {
		{ "libfoo.so.10.2.3.4" },
		{ "libssl-1.0.2.4.so" },
		{ "librustc_driver-6108105cd7e839cf.so" },
		{ "_json.cpython-311-x86_64-linux-gnu.so" },
		{ "5.15.90.1-microsoft-standard-WSL2" },
		{ "Intel(R) Xeon(R) CPU E5-2670 v2 @ 2.50GHz" },
		{ "plugin-10.1.2.3.so", "plugin-[removed].so" },
		{ "libwintermute.so", "lib[removed].so" },
		{ "6.1.0-mallory", "6.1.0-[removed]" },
	};
	CHECK("internal", PFZ_SHAPE_PLAIN, PFZ_TEXT_FILE, rows);
}

TEST(jit_names_keep_their_identifier)
{
	static const struct row rows[] = {
		{ "JS:*fib /srv/my app/x.js:3:13", "fib" },
		{ "LazyCompile:~Module._load node:internal/modules/cjs/loader:1003:24",
		  "Module._load" },
		{ "JS:~Module._extensions..js node:internal/loader:1:1", "Module._extensions..js" },
		{ "JS:^get size https://example.org/a.js?key=1:1:1", "get size" },
		{ "JS:~get a.js:1:1", "get" },
		{ "JS:~get node:internal/x:1:1", "get" },
		{ "JS:~get secret:1:1", "get" },
		{ "JS:~a.<computed> /x.js:1:1", "a.<computed>" },
		{ "JS:~ /srv/x.js:1:1", "(anonymous)" },
		{ "JS:~x.js:1:1", "(anonymous)" },
		{ "JS:~/api/users/42 /srv/x.js:1:1", "(anonymous)" },
		{ "JS:~bob@example.org /srv/x.js:1:1", "(anonymous)" },
		{ "JS:~two secret words /srv/x.js:1:1", "(anonymous)" },
		{ "Eval:~ secret text:1:1", "(eval)" },
		{ "Script:~ /srv/x.js:1:1", "(anonymous)" },
		{ "RegExp:secret[0-9]+", "(regexp)" },
		{ "RegExp.> src: 'secret' flags: 'g'", "(regexp)" },
		{ "Builtin:ArrayPush", SAME },
		{ "BytecodeHandler:Add.Wide", SAME },
		{ "LoadIC:secretProperty", "LoadIC" },
		{ "JS:wasm-function[12]-12-liftoff", "wasm-function[12]" },
		{ "JS:fib-3-turbofan", "fib" },
		{ "wasm[0]::function[3]::fib", SAME },
		{ "py::Cls.f.<locals>.g:/srv/x.py", "Cls.f.<locals>.g" },
		{ "py::<module>:<string>", "<module>" },
		{ "Lio/netty/Buf;.write([B)Lio/netty/Buf;", "Lio/netty/Buf;.write" },
		{ "Ljava/io/A;::print->Ljava/io/B$C;::<init>", SAME },
		{ "LBusy;::main+0x50", "LBusy;::main" },
		{ "net/spy/Conn:::handleIO", SAME },
		{ "java/lang/String.indexOf", SAME },
		{ "Lorg/mozilla/javascript/gen/file__home_bob_x_js_2;.call",
		  "Lorg/mozilla/javascript/gen/[removed];.call" },
		{ "long[] java.util.Arrays.copyOf(long[], int)", "java.util.Arrays.copyOf" },
		{ "void a.B$$Lambda$1/0x0000000800c0a000.run()", "a.B$$Lambda$1.run" },
		{ "instance void [System.Private.CoreLib] System.Threading.Thread::Start()[Tier1]",
		  "System.Threading.Thread::Start" },
		{ "int32 [App] A.List`1[System.__Canon]::Add(!0)[QuickJitted]", "A.List`1::Add" },
		{ "A.B:Run (int,string)", "A.B::Run" },
		{ "vtable chunks", SAME },
		{ "TRACE_12::/srv/x.lua:34", "TRACE_12" },
		{ "TRACE_1::[string \"secret\"]:1", "TRACE_1" },
		{ "[JIT] block in each@/srv/x.rb:12", "each" },
		{ "Ion: fib (/srv/x.js:1:2)", "fib" },
		{ "$lists:map/2", "lists::map" },
		{ "fib.smx::fib", "fib" },
		{ "f<(char)67>(int)", "f" },
		{ "*fib /srv/x.js:1:2", "fib" },
		{ "step with secret words", "step" },
		{ "stub<11> MakeDispatchStub<MakeDispatchStub>", "MakeDispatchStub" },
		{ "stub<11>", "" },
		{ "instance void [System.Priv", "" },
		{ "java.lang.String com.acme.Cart.tot", "" },
		{ "julia_*_104", SAME },
		{ "com/acme/Cart$$Lambda/0x00007f1234567890.run",
		  "com/acme/Cart$$Lambda/[removed].run" },
		{ "query (SELECT * FROM t WHERE name='bob':2)", "query" },
		{ "string (x.py:3)", "string" },
		{ "block (2 levels) in Cart#empty? - /srv/x.rb:3", "Cart#empty?" },
		{ "/srv/x.py:run:12", "run" },
		{ "<frozen importlib._bootstrap>:_find_and_load:1007", "_find_and_load" },
		{ "https://example.org/secret", "(anonymous)" },
		{ "/srv/secret", "" },
		{ "secret/place/here", "" },
		{ "bob@example.org", "" },
		{ "7f1e0cd0f30c", "" },
		{ "JS:~mallory /x.js:1:1", "[removed]" },
		{ "JS:~runWintermuteJob /x.js:1:1", "run[removed]Job" },
	};
	CHECK("default", PFZ_SHAPE_JIT, PFZ_TEXT_SCRIPT, rows);
}

TEST(jit_names_can_keep_their_script)
{
	static const struct row rows[] = {
		{ "JS:*fib /srv/my app/x.js:3:13", "fib x.js" },
		{ "JS:~ https://example.org/a/b.mjs?key=c.js:1:1", "(anonymous) b.mjs" },
		{ "JS:~f https://example.org:1:1", "f" },
		{ "JS:~f C:\\Users\\bob\\x.ts:1:1", "f x.ts" },
		{ "JS:~f data:text/javascript,secret x.js:1:1", "f (eval)" },
		{ "RegExp:secret x.js", "(regexp)" },
		{ "py::f:/srv/x.py", "f x.py" },
		{ "fib.smx::fib", "fib fib.smx" },
		{ "TRACE_12::/srv/x.lua:34", "TRACE_12 x.lua" },
	};
	CHECK("internal", PFZ_SHAPE_JIT, PFZ_TEXT_SCRIPT, rows);
}

TEST(imported_names_lose_places)
{
	static const struct row rows[] = {
		{ "f+0x1a", "f" },
		{ "f (kunden/m\xc3\xbcller/run.py:3)", "f (run.py:3)" },
		{ "f (My Clients/globex/run:3)", "f (run:3)" },
		{ "f (/srv/acme (prod)/lib/x.py)", "f (x.py)" },
		{ "block in f - My Clients/x.rb:3", "block in f - x.rb:3" },
		{ "f + 26", "f" },
		{ "T::operator+", SAME },
		{ "0x7f12", "" },
		{ "00007f1e0cd0f30c", "" },
		{ "42", SAME },
		{ "libc.so.6`0x7f1e0cd0f30c", "libc.so.6`[removed]" },
		{ "run (/srv/my app/x.py:12)", "run (x.py:12)" },
		{ "run (pkg/sub/x.py:12)", "run (x.py:12)" },
		{ "/srv/x.py:run:12", "x.py:run:12" },
		{ "<frozen importlib._bootstrap>:_find_and_load:1007", SAME },
		{ "<module> (x.py:3)", SAME },
		{ "_/home/bob/proj.Run", "_proj.Run" },
		{ "rel/dir/data.csv", "data.csv" },
		{ "open rel/dir/data now", "open [removed] now" },
		{ "rel\\dir\\data.csv", "data.csv" },
		{ "python3 job.py secret", "python3 [removed]" },
		{ "/opt/app/server secret", "[removed] [removed]" },
		{ "job --password=x", "job [removed]" },
		{ "two odd words", SAME },
	};
	CHECK("internal", PFZ_SHAPE_IMPORTED, PFZ_TEXT_SCRIPT, rows);
}

TEST(imported_identifiers_stay)
{
	static const struct row rows[] = {
		{ "void ns::T<unsigned long, A const&>::f<void (&)(B*)>" },
		{ "Result ns::get<_>" },
		{ "non-virtual thunk to ns::T::~T" },
		{ "ns::f(int) const::'lambda'(A)::operator()" },
		{ "operator new[]" },
		{ "T::operator char const*" },
		{ "T::operator<<" },
		{ "invocation function for block in run_all" },
		{ "<&mut a::B<'s, T> as core::fmt::Debug>::fmt" },
		{ "m::<impl a::Trait for dyn Iterator<Item = u8>>::next::{closure#0}" },
		{ "encoding/json.init" },
		{ "shop/cart.(*Cart).add" },
		{ "shop/cart.Total" },
		{ "github.com/a-b/c-d/e.run.func1" },
		{ "slices.Sort[go.shape.*example.org/a/b.T]" },
		{ "type:.eq.[2]string" },
		{ "Ljava/io/A;::print->Ljava/io/B$C;::<init>" },
		{ "io/netty/Buf:.<init>" },
		{ "demo/Main.run" },
		{ "com/acme/Cart$$Lambda/[removed].run" },
		{ "itable stub" },
		{ "closure #1 in Shop.total" },
		{ "protocol witness for Priced.cost.getter in conformance Item" },
		{ "partial apply for specialized Shop.add" },
		{ "@objc View.draw" },
		{ "__29-[View draw:]_block_invoke_2" },
		{ "DYLD-STUB$$malloc" },
		{ "App\\Http\\Kernel::handle" },
		{ "Array#empty?" },
		{ "console.log" },
		{ "[my-app]" },
	};
	CHECK("default", PFZ_SHAPE_IMPORTED, PFZ_TEXT_SCRIPT, rows);
}

TEST(other_imported_text_is_replaced)
{
	static const struct row rows[] = {
		{ "SELECT a FROM t WHERE name='bob'", "SELECT [removed]" },
		{ "login for alice", "login for [removed]" },
		{ "user=alice", "user[removed]" },
		{ "sshd:_alice", "sshd[removed]" },
		{ "tenant-bob", "tenant[removed]" },
		{ "script-bob.sh", "" },
		{ "render invoice.html", "render [removed]" },
		{ "f (some words)", "f [removed]" },
		{ "f<two words>::g", "f[removed]" },
		{ "f[password=x]", "f[removed]" },
		{ "say \"hello\"", "say [removed]" },
		{ "bob@home", "bob[removed]" },
		{ "rel/dir/data.csv", "[removed]" },
		{ "log/acme/data.json", "[removed]" },
		{ "Clients/Acme/Report.PDF", "[removed]" },
		{ "rel/dir/file", "[removed]" },
		{ "rel/dir/cart.total", "cart.total" },
		{ "/srv/data.csv", "" },
		{ "4242", "" },
	};
	CHECK("default", PFZ_SHAPE_IMPORTED, PFZ_TEXT_SCRIPT, rows);
}

TEST(scrubbing_catches_private_text)
{
	static const struct row rows[] = {
		{ "in /srv/acme/data", "in [removed]" },
		{ "in /srv/acme/", "in [removed]" },
		{ "~bob/x.db", "x.db" },
		{ "../../secret/x.db", "x.db" },
		{ "C:\\Users\\bob\\x.db", "x.db" },
		{ "get https://example.org/a?b=c now", "get [removed] now" },
		{ "www.example.org", "[removed]" },
		{ "to bob.smith+x@mail.example.org", "to [removed]" },
		{ "peer-192.0.2.7:9001", "peer-[removed]" },
		{ "peer 2001:db8::8a2e:370:7334", "peer [removed]" },
		{ "[fe80::1]:80", "[[removed]]:80" },
		{ "2001:db8:0:0:0:0:2:1", "[removed]" },
		{ "00:00:5e:00:53:01", "[removed]" },
		{ "abcdefghij234567.onion", "[removed]" },
		{ "vww6ybal4bd7szmgncyruucpgfkqahzddi37ktceo3ah7ngmcopnpyyd", "[removed]" },
		{ "key_0123456789abcdef0123456789abcdef", "key_[removed]" },
		{ "id 123e4567-e89b-12d3-a456-426614174000", "id [removed]" },
		{ "t c2VjcmV0LXRva2VuLWZvci1jYW5hcnk=", "t [removed]" },
		{ "t q3Zk9/Xw+7LmP0aVt2RbYh8sNe4U", "t [removed]" },
		{ "Mallory-job", "[removed]-job" },
		{ "on db7.corp.example", "on [removed]" },
		{ "on db7", "on [removed]" },
		{ "on db70", SAME },
		{ "monitor", SAME },
		{ "worker-3", SAME },
		{ "kworker/0:1H", SAME },
		{ "cpu/event=0x3c,umask=0x0/pp", SAME },
		{ "mem:0x7ffd12345678:w", "mem:[removed]:w" },
	};
	CHECK("internal", PFZ_SHAPE_PLAIN, PFZ_TEXT_FREE, rows);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(short_symbols_lose_parameters),
		cmocka_unit_test(short_symbols_lose_literals),
		cmocka_unit_test(mangled_names_give_their_outline),
		cmocka_unit_test(bare_symbols_lose_all_arguments),
		cmocka_unit_test(honest_names_pass_every_policy),
		cmocka_unit_test(honest_files_pass),
		cmocka_unit_test(jit_names_keep_their_identifier),
		cmocka_unit_test(jit_names_can_keep_their_script),
		cmocka_unit_test(imported_names_lose_places),
		cmocka_unit_test(imported_identifiers_stay),
		cmocka_unit_test(other_imported_text_is_replaced),
		cmocka_unit_test(scrubbing_catches_private_text),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
