#include "compile/messages/message_kind.hpp"

#include "support/support.hpp"

TEST_CASE("a message is told by its wording, and gives its subject") {
  using cukiln::detail::is_kind;
  using cukiln::detail::subject_of;
  using enum cukiln::detail::MessageKind;
  CHECK(subject_of("identifier \"a b\" is undefined", undefined_identifier) == "a b");
  CHECK(subject_of("Unresolved extern function 'f' in 'g'", unresolved_function) == "f");
  CHECK(subject_of("Feature 'x' requires .target sm_80 or higher", needs_target) == "sm_80");
  CHECK(subject_of("Feature 'x' requires .target sm_90a", needs_target) == "sm_90a");
  CHECK(subject_of("argument types are: (int, float)", argument_types) == "(int, float)");
  CHECK(is_kind("expected a \";\"", syntax_error));
  CHECK(is_kind("expected a \";\"", expected_semicolon));
  CHECK(!is_kind("expected a \";\" here", expected_semicolon));
  CHECK(!is_kind("an unexpected end", syntax_error));
  CHECK(!is_kind("identifier \"a\" is undefined here", undefined_identifier));
  CHECK(!is_kind("Unresolved extern function 'f", unresolved_function));
}
