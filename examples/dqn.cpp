// Deep Q-learning with a replay memory and a target network. The game is catch: a ball falls down
// a small board, and a paddle on its floor moves left, stays or moves right.

#include <algorithm>
#include <array>
#include <cstddef>
#include <iostream>
#include <random>
#include <vector>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr int columns = 5;
constexpr int moves = 3;
constexpr std::size_t batch_size = 32;

struct Game {
    int ball = 0;
    int paddle = 0;
    int height = columns;

    Game after(int move) const {
        return {ball, std::clamp(paddle + move - 1, 0, columns - 1), height - 1};
    }
    bool is_over() const { return height == 0; }
    bool is_won() const { return is_over() && ball == paddle; }
    std::array<int, 3> view() const { return {ball, paddle, height}; }
};

struct Turn {
    Game before;
    int move = 0;
};

constexpr auto state = weft::placeholder<"state", int, weft::dynamic, 3>();
constexpr auto action = weft::placeholder<"action", int, weft::dynamic>();
constexpr auto reward = weft::placeholder<"reward", float, weft::dynamic>();
constexpr auto discount = weft::placeholder<"discount", float, weft::dynamic>();
constexpr auto next_state = weft::placeholder<"next_state", int, weft::dynamic, 3>();

// One definition and two scopes make two networks, each with its own weights.
constexpr auto network = weft::sequential(
    [](auto view) { return weft::cast<float>(view) - 2_w; }, weft::dense<"first", 32>(weft::relu),
    weft::dense<"second", 32>(weft::relu), weft::dense<"values", moves>());
constexpr auto values = weft::scope<"online">(network)(state);
constexpr auto next_values = weft::scope<"target">(network)(next_state);

constexpr auto loss = weft::mean_squared_error(weft::sum<1>(values * weft::one_hot<moves>(action)),
                                               reward + discount * weft::max<1>(next_values));
constexpr auto online = weft::trainable_variables(values);
constexpr auto train = weft::adam(2e-3_w).minimize(loss, online);
constexpr auto update_target = weft::assign(weft::trainable_variables(next_values), online);

using Agent = weft::Session<train>;

int best_move(Agent& agent, const Game& game) {
    return agent.run(weft::argmax<1>(values), state = game.view())(0);
}

void replay(Agent& agent, const std::vector<Turn>& memory, std::mt19937& random) {
    weft::Tensor<int, batch_size, 3> states;
    weft::Tensor<int, batch_size, 3> next_states;
    std::array<int, batch_size> actions{};
    std::array<float, batch_size> rewards{};
    std::array<float, batch_size> discounts{};
    for (std::size_t i = 0; i < batch_size; ++i) {
        const auto [before, move] = memory[random() % memory.size()];
        const Game next = before.after(move);
        std::ranges::copy(before.view(), &states(i, 0));
        std::ranges::copy(next.view(), &next_states(i, 0));
        actions[i] = move;
        rewards[i] = next.is_won() ? 1 : 0;
        discounts[i] = next.is_over() ? 0 : 0.9F;
    }
    agent.run(train, state = states, action = actions, reward = rewards, discount = discounts,
              next_state = next_states);
}

/// Plays from every start, without exploring.
void report(Agent& agent, const char* when) {
    int caught = 0;
    for (int start = 0; start < columns * columns; ++start) {
        Game game{start / columns, start % columns};
        while (!game.is_over()) game = game.after(best_move(agent, game));
        if (game.is_won()) ++caught;
    }
    std::cout << when << ": catches " << caught << " of " << columns * columns << '\n';
}

int main() {
    Agent agent;
    report(agent, "untrained");

    std::mt19937 random(1);
    const auto below = [&](unsigned bound) { return static_cast<int>(random() % bound); };
    std::vector<Turn> memory;
    for (int episode = 0; episode < 1500; ++episode) {
        if (episode % 20 == 0) agent.run(update_target);
        for (Game game{below(columns), below(columns)}; !game.is_over();) {
            const int move = below(3) == 0 ? below(moves) : best_move(agent, game);
            memory.push_back({game, move});
            game = game.after(move);
            replay(agent, memory, random);
        }
    }
    report(agent, "trained");
}
