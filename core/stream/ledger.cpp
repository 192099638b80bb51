#include "core/stream/ledger.h"

#include <fmt/format.h>

#include <utility>

namespace quell {

void Packet::read(void* into, std::size_t count) {
  if (bytes_.copy(static_cast<char*>(into), count, taken_) != count)
    throw Error("The record of an unfinished run is damaged.");
  taken_ += count;
}

void Ledger::begin(const std::string& identity) {
  if (const std::optional<int> rank = team_.first_to_differ(identity)) {
    throw Error(
        fmt::format("Ranks 0 and {} would give different results; all need the same files and the "
                    "same kind of device.",
                    *rank));
  }
  if (team_.rank == 0) {
    for (const std::string& text : workspace_.begin(identity)) take_in(text);
    for (const auto& [key, entry] : entries_)
      unshared_[key] = Packet().put(key).put(entry.reached).rest() + entry.figures.rest();
  }
  share();
}

std::optional<Ledger::Entry> Ledger::find(const Key& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(key);
  return found == entries_.end() ? std::nullopt : std::optional(found->second);
}

void Ledger::note(const Key& key, const Entry& entry) {
  const std::string text = Packet().put(key).put(entry.reached).rest() + entry.figures.rest();
  workspace_.record(text);
  const std::scoped_lock lock(mutex_);
  entries_[key] = entry;
  unshared_[key] = text;
}

void Ledger::exchange() {
  workspace_.settle();
  share();
}

void Ledger::take_in(const std::string& text) {
  Packet packet(text);
  const auto key = packet.take<Key>();
  const auto reached = packet.take<Index>();
  const auto [entry, is_new] = entries_.try_emplace(key);
  if (is_new || reached > entry->second.reached) entry->second = {reached, Packet(packet.rest())};
}

void Ledger::share() {
  std::string own;
  for (const auto& [key, text] : std::exchange(unshared_, {}))
    own += Packet().put(text.size()).rest() + text;
  for (const std::string& texts : team_.gather(own)) {
    for (std::size_t at = 0; at < texts.size();) {
      const auto length = Packet(texts.substr(at, sizeof at)).take<std::size_t>();
      take_in(texts.substr(at + sizeof at, length));
      at += sizeof at + length;
    }
  }
}

}  // namespace quell
