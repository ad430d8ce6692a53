// Usage: wrap CONTAINER OUT.ll
// Runs LLVM 22's SYCL offload wrapper, which no tool of that version offers by itself. These
// declarations stand for those of llvm/Frontend/Offloading/OffloadWrapper.h, to spare installing LLVM's headers.
#include <fstream>
#include <iterator>
#include <string>

namespace llvm {
class Module;
template <typename T> struct ArrayRef {
	const T *data;
	size_t length;
};
struct Error {
	void *payload;
	~Error() {}
};
namespace offloading {
struct SYCLJITOptions {
	std::string compile, link;
};
Error wrapSYCLBinaries(Module &, ArrayRef<char>, SYCLJITOptions);
} // namespace offloading
} // namespace llvm

extern "C" {
llvm::Module *LLVMModuleCreateWithName(const char *);
void LLVMSetTarget(llvm::Module *, const char *);
int LLVMPrintModuleToFile(llvm::Module *, const char *, char **);
}

int main(int argc, char **argv) {
	std::ifstream file(argv[1], std::ios::binary);
	std::string container(std::istreambuf_iterator<char>(file), {});
	llvm::Module *module = LLVMModuleCreateWithName("wrapper");
	LLVMSetTarget(module, "x86_64-unknown-linux-gnu");
	char *message;
	return llvm::offloading::wrapSYCLBinaries(*module, {container.data(), container.size()}, {}).payload ||
		LLVMPrintModuleToFile(module, argv[2], &message);
}
