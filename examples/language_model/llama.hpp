// A Llama-style decoder. `Config` has the sizes of a model's config.json.
#pragma once

#include <string>

#include <weft/frozen.hpp>

template <class Config>
struct Llama {
    static constexpr auto tokens = weft::placeholder<"tokens", int, 1, weft::dim<"time">>();

    static constexpr auto embeddings =
        weft::variable<"words/embeddings", float, Config::vocab_size, Config::hidden_size>();

    static constexpr auto epsilon = weft::scalar<Config::rms_norm_eps>;

    static constexpr auto attention =
        weft::grouped_query_attention<"attention", Config::num_attention_heads,
                                      Config::num_key_value_heads, Config::head_dim>(
            weft::causal_mask, weft::no_bias,
            weft::rotary_embedding(weft::scalar<Config::rope_theta>),
            weft::kv_cache<Config::capacity, typename Config::Cache>);

    static constexpr auto block = weft::sequential(
        weft::residual(weft::sequential(weft::rms_norm<"attention_norm">(epsilon), attention)),
        weft::residual(
            weft::sequential(weft::rms_norm<"mlp_norm">(epsilon),
                             weft::gated_feed_forward<"mlp", Config::intermediate_size>())));

    /// [1, time, features]. In the mode `weft::streaming`, each call continues the last.
    static constexpr auto features(auto... mode) {
        return weft::repeat<Config::num_hidden_layers>(block)(
            weft::embedding_lookup(embeddings, tokens), mode...);
    }

    /// The scores of the token that follows each position.
    static constexpr auto logits(auto features) {
        const auto normal = weft::rms_norm<"norm">(epsilon)(features);
        if constexpr (Config::tie_word_embeddings) {
            return weft::matmul(normal, weft::transpose(embeddings));
        } else {
            return weft::dense<"head", Config::vocab_size>(weft::linear, weft::glorot_uniform,
                                                           weft::no_bias)(normal);
        }
    }

    /// Where Hugging Face's checkpoint has each layer.
    static weft::LoadOptions hugging_face_names() {
        weft::LoadOptions options{
            .pytorch = {{"model.embed_tokens", "words"}, {"model.norm", "norm"}}};
        if (!Config::tie_word_embeddings) options.pytorch.push_back({"lm_head", "head"});
        const weft::ModulePair parts[] = {{"input_layernorm", "attention_norm"},
                                          {"self_attn.q_proj", "attention/query"},
                                          {"self_attn.k_proj", "attention/key"},
                                          {"self_attn.v_proj", "attention/value"},
                                          {"self_attn.o_proj", "attention/attention_output"},
                                          {"post_attention_layernorm", "mlp_norm"},
                                          {"mlp.gate_proj", "mlp/gate"},
                                          {"mlp.up_proj", "mlp/up"},
                                          {"mlp.down_proj", "mlp/down"}};
        for (int layer = 0; layer < Config::num_hidden_layers; ++layer) {
            const std::string theirs = "model.layers." + std::to_string(layer) + ".";
            const std::string ours = std::to_string(layer) + "/";
            for (const auto& part : parts)
                options.pytorch.push_back({theirs + part.module, ours + part.layer});
        }
        return options;
    }
};
