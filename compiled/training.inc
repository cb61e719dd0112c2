// `fit`, checkpoints, pictures and the threads of datasets.

namespace weft::detail {

WEFT_EXTERN template void check_fit_options(const FitOptions&, std::span<const std::string_view>);
WEFT_EXTERN template History run_fit_job(const FitJob&, const NoPeers&);

WEFT_EXTERN template class pipeline::PassThreads<>;

namespace checkpoint {

WEFT_EXTERN template void save_file(const Subject&, const std::filesystem::path&,
                                    const SaveOptions&, const Attachments&);
WEFT_EXTERN template std::vector<std::byte> save_bytes(const Subject&, const SaveOptions&);
WEFT_EXTERN template RestoreReport restore_file(const Subject&, const std::filesystem::path&,
                                                const RestoreOptions&, const weights::Outline&);
WEFT_EXTERN template RestoreReport restore_bytes(const Subject&, safetensors::Bytes,
                                                 const RestoreOptions&, const weights::Outline&);

}  // namespace checkpoint

namespace pictures {

WEFT_EXTERN template StageSummary summarize(const TableView&);
WEFT_EXTERN template Summaries summarize_alone(const TableView&);
WEFT_EXTERN template std::string plan_text(const std::vector<StageSummary>&);
WEFT_EXTERN template std::string plan_dot(const std::vector<StageSummary>&);

}  // namespace pictures
}  // namespace weft::detail

namespace weft {

WEFT_EXTERN template std::filesystem::path CheckpointDirectory::save_subject(
    const detail::checkpoint::Subject&, const SaveOptions&) const;
WEFT_EXTERN template std::optional<RestoreReport> CheckpointDirectory::restore_subject(
    const detail::checkpoint::Subject&, const RestoreOptions&,
    const detail::weights::Outline&) const;
WEFT_EXTERN template std::string GraphPicture::text() const;
WEFT_EXTERN template std::string GraphPicture::dot() const;

}  // namespace weft
