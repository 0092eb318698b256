// Sends a 32-bit Arm core's semihosting calls to voln-vp. Renode itself has no
// exit call, and answers 0 to all that it lacks, which C libraries take for success.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System;
    using System.Runtime.InteropServices;

    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Utilities.Binding;

    internal sealed class Semihosting
    {
        // The object must be kept for as long as the core runs.
        public Semihosting(Arm cpu, Func<Message, Message> send)
        {
            handler = () => (uint)send(new Message { Op = Op.Semihost, A = cpu.GetRegister(0).RawValue, B = cpu.GetRegister(1).RawValue }).A;
            var library = (IntPtr)Internals.Field<NativeBinder>("libraryAddress").GetValue(Internals.Field<TranslationCPU>("binder").GetValue(cpu));
            var attach = NativeLibrary.GetExport(library, "renode_external_attach__FuncUInt32__DoSemihosting");
            Marshal.GetDelegateForFunctionPointer<Attach>(attach)(handler);
        }

        private readonly Call handler;

        private delegate uint Call();

        private delegate void Attach(Call handler);
    }
}
