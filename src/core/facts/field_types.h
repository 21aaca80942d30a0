// The lists of fields are written with these types.
#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>
#include <vector>

namespace gpuwhy::facts {

// An enumeration's JSON names, in the order of the enumerators.
using Names = std::vector<std::string_view>;

// Written in hexadecimal, as JSON's numbers cannot hold every address.
template <typename Optional>
struct Address {
  Optional& value;
};
template <typename Optional>
Address(Optional&) -> Address<Optional>;

// Written as true where the enumeration has this value.
template <typename Enum>
struct Flag {
  Enum& value;
  std::remove_const_t<Enum> when_true;
};
template <typename Enum>
Flag(Enum&, std::remove_const_t<Enum>) -> Flag<Enum>;

// An optional, a text or a list whose key is left out while it is empty.
template <typename T>
struct IfAny {
  T& value;
};
template <typename T>
IfAny(T&) -> IfAny<T>;

// T or const T.
template <typename Given, typename T>
concept Is = std::same_as<std::remove_const_t<Given>, T>;

}  // namespace gpuwhy::facts
